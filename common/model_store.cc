#include "common/model_store.h"

#include <set>

#include "absl/strings/str_join.h"
#include "common/model_folder.h"
#include "common/status.h"

namespace tagbank {
namespace {

// A name selects a visible folder directly under the root, and nothing else.
bool IsFolderName(std::string_view name) {
  return !name.starts_with('.') &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> ModelStore::Get(const v1::ModelRef& ref) {
  const std::string name = ModelName(ref.name());
  if (auto model = Loaded(name, ref.digest())) return model;
  ASSIGN_OR_RETURN(const fs::path folder, FolderOf(name));

  const absl::MutexLock loading(loading_);
  if (auto model = Loaded(name, ref.digest())) return model;
  absl::StatusOr<Model> read = LoadModel(folder);
  if (!read.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("model \"", name, "\" cannot be used: ", read.status().message()));
  }
  if (!ref.digest().empty() && read->digest != ref.digest()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "model \"", name, "\" is version ", read->digest, " here, not ", ref.digest().substr(0, 64),
        "; all services must read the same model folders"));
  }
  const absl::MutexLock lock(mutex_);
  Versions& versions = versions_[name];
  versions.previous = std::exchange(versions.current, std::make_shared<Model>(*std::move(read)));
  return versions.current;
}

std::vector<std::string> ModelStore::Names() const {
  std::set<std::string> names;
  for (const auto& [name, folder] : locations_.named) {
    if (IsModelFolder(folder)) names.insert(name);
  }
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(locations_.root, ignored)) {
    const std::string name = entry.path().filename();
    if (IsFolderName(name) && IsModelFolder(entry.path())) names.insert(name);
  }
  return {names.begin(), names.end()};
}

std::shared_ptr<const Model> ModelStore::Loaded(const std::string& name, std::string_view digest) {
  const absl::MutexLock lock(mutex_);
  const auto found = versions_.find(name);
  if (found == versions_.end()) return nullptr;
  const auto& [current, previous] = found->second;
  if (digest.empty() || digest == current->digest) return current;
  return previous != nullptr && digest == previous->digest ? previous : nullptr;
}

absl::StatusOr<fs::path> ModelStore::FolderOf(const std::string& name) const {
  if (!locations_.root.empty() && IsFolderName(name) && IsModelFolder(locations_.root / name)) {
    return locations_.root / name;
  }
  const auto named = locations_.named.find(name);
  if (named != locations_.named.end() && IsModelFolder(named->second)) return named->second;
  const std::vector<std::string> names = Names();
  return absl::NotFoundError(
      absl::StrCat("no model is named \"", name, "\"; ",
                   names.empty() ? "there are none" : "there are: ", absl::StrJoin(names, ", ")));
}

}  // namespace tagbank
