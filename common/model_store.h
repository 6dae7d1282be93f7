// The models that a process can serve, and their versions. docs/rollouts.md tells the whole story.
#ifndef TAGBANK_COMMON_MODEL_STORE_H_
#define TAGBANK_COMMON_MODEL_STORE_H_

#include <functional>
#include <map>
#include <memory>
#include <set>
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
// The built-in default model, without the merging of tokens that makes it fast.
inline constexpr std::string_view kAccurateModel = "accurate";

// Whether `name` selects a visible folder directly under a folder of models, and nothing else.
bool IsFolderName(std::string_view name);

// The name that `name` stands for: an empty one means the default model.
inline std::string ModelName(std::string_view name) {
  return std::string(name.empty() ? kDefaultModel : name);
}

struct ModelLocations {
  // Each model folder in here is served under its folder's name. May be empty.
  fs::path root;
  // More model folders, for names that `root` lacks.
  std::map<std::string, fs::path> named;
  // Those of `named` that merge no tokens, whatever their folders say.
  std::set<std::string> unmerged{};
};

// Loads models on demand, and follows their folders when refreshed. Each model has one version in
// use, and keeps a few others for the calls that name them. Thread-safe.
class ModelStore {
 public:
  // Fails for a model that can be read, but that some service could not use.
  using Check = std::function<absl::Status(const std::shared_ptr<const Model>&)>;
  // Whether a version can be served: FAILED_PRECONDITION for "no", other failures for "not yet".
  using Trial = std::function<absl::Status(const std::string& name,
                                           const std::shared_ptr<const Model>& version)>;

  explicit ModelStore(ModelLocations locations, Check check = nullptr);
  ModelStore(const ModelStore&) = delete;
  ModelStore& operator=(const ModelStore&) = delete;
  ~ModelStore();

  // With no digest, the version in use: NOT_FOUND for an unknown name, FAILED_PRECONDITION if the
  // model never had a sound version. With one, that version: ABORTED if it is not here, though
  // another replica may have it. A folder is read again only if it has changed.
  absl::StatusOr<std::shared_ptr<const Model>> Get(const v1::ModelRef& ref);

  // The version in use of each sound model.
  std::map<std::string, std::shared_ptr<const Model>> InUse();

  // Reads the folders that have changed, puts their versions to use and forgets removed models.
  // With a `trial`, a new version must first be seen twice and pass it. From the first call on,
  // the store logs what changes and shows it in the metrics. For one thread at a time.
  void Refresh(const Trial& trial = nullptr);

  // For when the backends cannot serve `failed`: the model's other versions, newest first.
  // `failed` is tried again by the next Refresh, if it is the folder's.
  std::vector<std::shared_ptr<const Model>> Alternatives(const std::string& name,
                                                         const Model& failed);
  // Puts `served` to use, if `failed` still is.
  void Replace(const std::string& name, const Model& failed, const Model& served);

 private:
  struct Entry;

  // Brings the entry up to date with its folder. False if there is no such folder.
  bool Read(const std::string& name, bool refreshing);
  void Advance(const std::string& name, const Trial& trial);
  std::shared_ptr<const Model> Loaded(const std::string& name, std::string_view digest);
  // Of the folders and of the models that are loaded, in order.
  std::vector<std::string> Names();
  Entry* Find(const std::string& name) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Report(const std::string& name, Entry& entry) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const ModelLocations locations_;
  const Check check_;
  // Held while a folder is read, which calls on loaded versions do not wait for.
  absl::Mutex loading_;
  absl::Mutex mutex_;
  std::map<std::string, std::unique_ptr<Entry>> entries_ ABSL_GUARDED_BY(mutex_);
  bool refreshed_ ABSL_GUARDED_BY(mutex_) = false;
};

// What a service derives from each version, made by `T::For(model)` and kept for as long as the
// version is. So a T must not own its model. Thread-safe.
template <typename T>
class PerModel {
 public:
  absl::StatusOr<std::shared_ptr<const T>> Get(const std::shared_ptr<const Model>& model) {
    {
      const absl::MutexLock lock(mutex_);
      std::erase_if(made_, [](const auto& entry) { return entry.first.expired(); });
      if (const auto found = made_.find(model); found != made_.end()) return found->second;
    }
    ASSIGN_OR_RETURN(T value, T::For(model));
    const absl::MutexLock lock(mutex_);
    return made_.emplace(model, std::make_shared<const T>(std::move(value))).first->second;
  }

 private:
  absl::Mutex mutex_;
  std::map<std::weak_ptr<const Model>, std::shared_ptr<const T>, std::owner_less<>> made_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_MODEL_STORE_H_
