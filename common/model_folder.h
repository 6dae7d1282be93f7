// A model on disk: manifest.json, weights.safetensors and rules.yaml in one folder.
#ifndef TAGBANK_COMMON_MODEL_FOLDER_H_
#define TAGBANK_COMMON_MODEL_FOLDER_H_

#include "absl/status/statusor.h"
#include "common/files.h"
#include "common/model.h"

namespace tagbank {

inline constexpr int kModelFormatVersion = 1;

bool IsModelFolder(const fs::path& folder);

// Reads and checks a model, and sets its digest.
absl::StatusOr<Model> LoadModel(const fs::path& folder);

// Fails if saving to `folder` would destroy anything but a model.
absl::Status CheckModelDestination(const fs::path& folder);

// Writes a model whole or not at all.
absl::Status SaveModel(const Model& model, const fs::path& folder);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_MODEL_FOLDER_H_
