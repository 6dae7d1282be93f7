#ifndef TAGBANK_SERVICES_GATEWAY_QUARANTINE_H_
#define TAGBANK_SERVICES_GATEWAY_QUARANTINE_H_

#include <atomic>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace tagbank {

// Keeps an image that ends feature replicas from being sent again and again. One such call proves
// little, since the images beside the culprit are lost with it. Thread-safe.
class Quarantine {
 public:
  // Notes that replicas ended while they had the image.
  void Blame(std::string_view image);
  // INVALID_ARGUMENT for an image that was blamed twice of late. Free while none was blamed.
  absl::Status Check(std::string_view image);

 private:
  struct Record {
    int blames = 0;
    absl::Time expires;
  };

  std::atomic<bool> empty_ = true;
  absl::Mutex mutex_;
  absl::flat_hash_map<size_t, Record> by_hash_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_QUARANTINE_H_
