#include "common/model_folder.h"

#include "common/folder_format.h"
#include "common/safetensors.h"
#include "common/sha256.h"
#include "common/status.h"

namespace tagbank {
namespace {

absl::StatusOr<v1::Manifest> ParseManifest(std::string_view text) {
  return InContext(kManifestFile, ParseVersioned<v1::Manifest>(text, kModelFormatVersion));
}

absl::Status ParseWeights(std::string_view bytes, Model& model) {
  ASSIGN_OR_RETURN(const Safetensors file, Safetensors::Parse(bytes));
  const int labels = model.manifest.labels_size();
  RETURN_IF_ERROR(file.Copy("bias", labels, model.bias));
  for (const v1::FeatureSpec& spec : model.manifest.features()) {
    FeatureBlock& block = model.blocks.emplace_back();
    RETURN_IF_ERROR(file.Copy(spec.name() + ".columns", Safetensors::kAny, block.columns));
    const int width = static_cast<int>(block.columns.size());
    RETURN_IF_ERROR(file.Copy(spec.name() + ".center", width, block.center));
    ASSIGN_OR_RETURN(block.weights,
                     WeightRows::Load(file, spec.name() + ".weights", labels, width));
    ASSIGN_OR_RETURN(block.filters, LoadFilters(file, spec));
  }
  return absl::OkStatus();
}

std::string SerializeWeights(const Model& model) {
  Safetensors file;
  file.Add<float>("bias", model.bias);
  for (int i = 0; i < model.manifest.features_size(); ++i) {
    const std::string& name = model.manifest.features(i).name();
    const FeatureBlock& block = model.blocks[i];
    file.Add<int32_t>(name + ".columns", block.columns);
    file.Add<float>(name + ".center", block.center);
    block.weights.Save(name + ".weights", file);
    SaveFilters(model.manifest.features(i), block.filters, file);
  }
  return file.Serialize();
}

}  // namespace

bool IsModelFolder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kManifestFile, ignored) && fs::exists(folder / kWeightsFile, ignored);
}

absl::StatusOr<v1::Manifest> LoadManifest(const fs::path& folder) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(folder / kManifestFile));
  return ParseManifest(text);
}

absl::StatusOr<Model> LoadModel(const fs::path& folder) {
  Model model;
  ASSIGN_OR_RETURN(const std::string manifest, ReadFile(folder / kManifestFile));
  ASSIGN_OR_RETURN(const std::string weights, ReadFile(folder / kWeightsFile));
  ASSIGN_OR_RETURN(model.rules, ReadFile(folder / kRulesFile));
  ASSIGN_OR_RETURN(model.manifest, ParseManifest(manifest));
  RETURN_IF_ERROR(InContext(kWeightsFile, ParseWeights(weights, model)));
  RETURN_IF_ERROR(CheckModel(model));
  const std::string sizes = absl::StrCat(manifest.size(), " ", weights.size(), "\n");
  model.digest = Sha256().Add(sizes).Add(manifest).Add(weights).Add(model.rules).Finish();
  return model;
}

absl::Status CheckModelDestination(const fs::path& folder) {
  if (!IsModelFolder(folder)) return CheckReplaceable(folder, {}, "a model");
  return CheckReplaceable(folder, {kManifestFile, kWeightsFile, kRulesFile, kTrainingFile},
                          "a model");
}

absl::Status SaveModel(const Model& model, const fs::path& folder, std::string_view training) {
  RETURN_IF_ERROR(CheckModel(model));
  RETURN_IF_ERROR(CheckModelDestination(folder));
  ASSIGN_OR_RETURN(const std::string text, FormatVersioned(model.manifest, kModelFormatVersion));
  return WriteFolder(folder, [&](const fs::path& scratch) {
    RETURN_IF_ERROR(WriteFile(scratch / kManifestFile, text));
    RETURN_IF_ERROR(WriteFile(scratch / kWeightsFile, SerializeWeights(model)));
    if (!training.empty()) RETURN_IF_ERROR(WriteFile(scratch / kTrainingFile, training));
    return WriteFile(scratch / kRulesFile, model.rules);
  });
}

}  // namespace tagbank
