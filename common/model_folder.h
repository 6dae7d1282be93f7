// A model on disk: manifest.json, weights.safetensors and rules.yaml in one folder.
#ifndef TAGBANK_COMMON_MODEL_FOLDER_H_
#define TAGBANK_COMMON_MODEL_FOLDER_H_

#include "absl/status/statusor.h"
#include "common/files.h"
#include "common/model.h"

namespace tagbank {

inline constexpr int kModelFormatVersion = 1;

inline constexpr std::string_view kManifestFile = "manifest.json";
inline constexpr std::string_view kWeightsFile = "weights.safetensors";
inline constexpr std::string_view kRulesFile = "rules.yaml";
// A trained model's fourth file, which is no part of its digest and which serving does not read.
inline constexpr std::string_view kTrainingFile = "training.safetensors";

bool IsModelFolder(const fs::path& folder);

// Reads none of the weights.
absl::StatusOr<v1::Manifest> LoadManifest(const fs::path& folder);

// Reads and checks a model, and sets its digest.
absl::StatusOr<Model> LoadModel(const fs::path& folder);

// Fails if saving to `folder` would destroy anything but a model.
absl::Status CheckModelDestination(const fs::path& folder);

// Writes a model whole or not at all. `training` is the content of kTrainingFile, if it has one.
absl::Status SaveModel(const Model& model, const fs::path& folder, std::string_view training = {});

}  // namespace tagbank

#endif  // TAGBANK_COMMON_MODEL_FOLDER_H_
