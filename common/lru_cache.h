#ifndef TAGBANK_COMMON_LRU_CACHE_H_
#define TAGBANK_COMMON_LRU_CACHE_H_

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "common/status.h"

namespace tagbank {

// Keeps the most recently used of some immutable values that are costly to make. Thread-safe.
template <typename T>
class LruCache {
 public:
  explicit LruCache(size_t capacity) : capacity_(capacity) {}

  // `make` runs outside the lock, so two callers may both make a value. Failures are not kept.
  absl::StatusOr<std::shared_ptr<const T>> GetOrMake(std::string_view key,
                                                     absl::FunctionRef<absl::StatusOr<T>()> make) {
    if (std::shared_ptr<const T> known = Find(key)) return known;
    ASSIGN_OR_RETURN(T made, make());
    auto value = std::make_shared<const T>(std::move(made));
    const absl::MutexLock lock(mutex_);
    if (index_.contains(key)) return value;
    entries_.emplace_front(key, value);
    index_[entries_.front().first] = entries_.begin();
    if (entries_.size() > capacity_) {
      index_.erase(entries_.back().first);
      entries_.pop_back();
    }
    return value;
  }

  // Null if the key has no value.
  std::shared_ptr<const T> Find(std::string_view key) {
    const absl::MutexLock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second;
  }

 private:
  using Entries = std::list<std::pair<std::string, std::shared_ptr<const T>>>;

  const size_t capacity_;
  absl::Mutex mutex_;
  Entries entries_ ABSL_GUARDED_BY(mutex_);  // Most recent first.
  absl::flat_hash_map<std::string_view, typename Entries::iterator> index_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_LRU_CACHE_H_
