// The models that a process can serve.
#ifndef TAGBANK_COMMON_MODEL_STORE_H_
#define TAGBANK_COMMON_MODEL_STORE_H_

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/files.h"
#include "common/lru_cache.h"
#include "common/model.h"

namespace tagbank {

inline constexpr std::string_view kDefaultModel = "default";

// The name that `name` stands for: an empty one means the default model.
inline std::string ModelName(std::string_view name) {
  return std::string(name.empty() ? kDefaultModel : name);
}

struct ModelLocations {
  // Each model folder in here is served under its folder's name. May be empty.
  fs::path root;
  // More model folders, for names that `root` lacks.
  std::map<std::string, fs::path> named;
};

// Loads models on demand. Thread-safe.
class ModelStore {
 public:
  explicit ModelStore(ModelLocations locations) : locations_(std::move(locations)) {}

  // With no digest, the version in use. A digest that is not loaded has the folder read again; the
  // version before it stays for the calls that still name it. NOT_FOUND for an unknown name,
  // FAILED_PRECONDITION for a damaged folder or a version that is not there.
  absl::StatusOr<std::shared_ptr<const Model>> Get(const v1::ModelRef& ref);

  // In order.
  std::vector<std::string> Names() const;

 private:
  struct Versions {
    std::shared_ptr<const Model> current;
    std::shared_ptr<const Model> previous;
  };

  std::shared_ptr<const Model> Loaded(const std::string& name, std::string_view digest);
  absl::StatusOr<fs::path> FolderOf(const std::string& name) const;

  const ModelLocations locations_;
  absl::Mutex
      loading_;  // Held while a folder is read, which calls on loaded models do not wait for.
  absl::Mutex mutex_;
  std::map<std::string, Versions> versions_ ABSL_GUARDED_BY(mutex_);
};

// What a service derives from each model, made once by `T::For(model)`.
template <typename T>
class PerModel {
 public:
  absl::StatusOr<std::shared_ptr<const T>> Get(const std::shared_ptr<const Model>& model) {
    return cache_.GetOrMake(model->digest, [&] { return T::For(model); });
  }

 private:
  static constexpr size_t kVersions = 16;

  LruCache<T> cache_{kVersions};
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_MODEL_STORE_H_
