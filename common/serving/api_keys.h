#ifndef TAGBANK_COMMON_SERVING_API_KEYS_H_
#define TAGBANK_COMMON_SERVING_API_KEYS_H_

#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "common/files.h"

namespace tagbank {

// Fails for a key that is short enough to guess, or that no header can carry. The message does not
// quote it.
absl::Status CheckApiKey(std::string_view key);

// The keys that admit a caller, from a file with one on each line. Thread-safe.
class ApiKeys {
 public:
  // Admits nobody until Load has succeeded.
  explicit ApiKeys(fs::path file) : file_(std::move(file)) {}

  // Reads the file anew. Its good lines take effect even if others are bad or there are none, so
  // that a key that was taken out is always revoked. If it cannot be read, the keys stay.
  absl::Status Load();

  // UNAUTHENTICATED unless `key` is one of them.
  absl::Status Admit(std::string_view key) const;

 private:
  const fs::path file_;
  mutable absl::Mutex mutex_;
  // Digests, so that the time of a lookup tells nothing of a key.
  std::set<std::string> digests_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_API_KEYS_H_
