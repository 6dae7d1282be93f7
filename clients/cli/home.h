// What the commands keep in HomeFolder(): the backbone, and the models.
#ifndef TAGBANK_CLIENTS_CLI_HOME_H_
#define TAGBANK_CLIENTS_CLI_HOME_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/model_store.h"
#include "services/training/text_model.h"

namespace tagbank {

inline fs::path ModelsFolder() { return HomeFolder() / "models"; }
inline fs::path DefaultModelFolder() { return ModelsFolder() / kDefaultModel; }

// What `--models DIR` stands for. Empty means ModelsFolder().
absl::StatusOr<fs::path> ModelsRoot(const std::string& given);

// The models in `root`. Unless that is another folder with a default model of its own, the built-in
// ones stand behind them.
ModelLocations ModelsIn(const fs::path& root);

// Downloads those of the backbone's files that are missing.
absl::Status EnsureBackbone();

// Reads the backbone's files through, and replaces those that are missing or damaged: by copies
// from the folder `source`, or by downloads if that is empty.
absl::Status RepairBackbone(const fs::path& source);

// Builds the default model if it is missing or outdated. Otherwise reads its manifest alone.
// A model of the user's own in its place is left as it is.
absl::Status EnsureDefaultModel(int threads);

// As EnsureDefaultModel, but also builds it again if it does not load.
absl::Status RepairDefaultModel(int threads);

// Saves a newly built default model. The old one's rules are the user's to edit, and carry over if
// the vocabulary is the same. An old folder that holds anything else of the user's is moved aside,
// with a message.
absl::Status ReplaceDefaultModel(Model model);

// Embeds texts with a progress bar, fetching the backbone if need be.
TextEmbedder Embedder(int threads);

// Names our backbone in the manifest, if its features need one.
void SetBackbone(Model& model, bool merge_tokens);

// What `--model NAME|DIR` stands for.
struct LocalModel {
  std::string name;
  // They have no other model.
  ModelLocations locations;
};

// A folder if it holds a model, or else a name in ModelsFolder(). Empty means the default model,
// which is built if need be.
absl::StatusOr<LocalModel> FindModel(const std::string& name_or_folder, int threads);
fs::path FolderOf(const LocalModel& model);
absl::StatusOr<std::shared_ptr<const Model>> OpenModel(const LocalModel& model);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_HOME_H_
