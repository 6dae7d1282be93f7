#ifndef TAGBANK_SERVICES_FEATURES_PACE_H_
#define TAGBANK_SERVICES_FEATURES_PACE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"

namespace tagbank {

// How long each kind of work has taken of late. Not thread-safe.
class Pace {
 public:
  void Record(const std::string& kind, absl::Duration taken, absl::Time now);

  // The median of the last few times, so that one stall refuses nobody. Empty until there are
  // enough, and again once the last is old: work that is refused as slow is never timed again.
  std::optional<absl::Duration> Expected(const std::string& kind, absl::Time now) const;

 private:
  struct History {
    std::vector<absl::Duration> times;  // Oldest first.
    absl::Duration median;
    absl::Time expiry;
  };

  absl::flat_hash_map<std::string, History> kinds_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_PACE_H_
