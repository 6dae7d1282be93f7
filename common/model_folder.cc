#include "common/model_folder.h"

#include <google/protobuf/util/json_util.h>

#include "common/safetensors.h"
#include "common/sha256.h"
#include "common/status.h"

namespace tagbank {
namespace {

namespace json = google::protobuf::util;

constexpr std::string_view kManifestFile = "manifest.json";
constexpr std::string_view kWeightsFile = "weights.safetensors";
constexpr std::string_view kRulesFile = "rules.yaml";

absl::StatusOr<v1::Manifest> ParseManifest(std::string_view text) {
  // A newer format has fields that we do not know, so its version is read first.
  v1::Manifest manifest;
  RETURN_IF_ERROR(json::JsonStringToMessage(text, &manifest, {.ignore_unknown_fields = true}));
  if (manifest.format_version() != kModelFormatVersion) {
    return Invalid("its format version is ", manifest.format_version(), ", and this tagbank reads ",
                   kModelFormatVersion);
  }
  manifest.Clear();
  RETURN_IF_ERROR(json::JsonStringToMessage(text, &manifest));
  return manifest;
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
    if (spec.objects().empty()) continue;
    ASSIGN_OR_RETURN(
        const Tensor<float> filters,
        file.Get<float>(spec.name() + ".filters", {spec.objects_size(), Safetensors::kAny}));
    block.filters = Matrix::Map(filters.values.data(), filters.shape[0], filters.shape[1]);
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
    if (block.filters.size() == 0) continue;
    file.Add(name + ".filters", absl::MakeConstSpan(block.filters.data(), block.filters.size()),
             {block.filters.rows(), block.filters.cols()});
  }
  return file.Serialize();
}

}  // namespace

bool IsModelFolder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kManifestFile, ignored) && fs::exists(folder / kWeightsFile, ignored);
}

absl::StatusOr<Model> LoadModel(const fs::path& folder) {
  Model model;
  ASSIGN_OR_RETURN(const std::string manifest, ReadFile(folder / kManifestFile));
  ASSIGN_OR_RETURN(const std::string weights, ReadFile(folder / kWeightsFile));
  ASSIGN_OR_RETURN(model.rules, ReadFile(folder / kRulesFile));
  ASSIGN_OR_RETURN(model.manifest, InContext(kManifestFile, ParseManifest(manifest)));
  RETURN_IF_ERROR(InContext(kWeightsFile, ParseWeights(weights, model)));
  RETURN_IF_ERROR(CheckModel(model));
  const std::string sizes = absl::StrCat(manifest.size(), " ", weights.size(), "\n");
  model.digest = Sha256().Add(sizes).Add(manifest).Add(weights).Add(model.rules).Finish();
  return model;
}

absl::Status CheckModelDestination(const fs::path& folder) {
  std::error_code error;
  if (!fs::exists(folder, error)) return absl::OkStatus();
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (!IsModelFolder(folder) ||
        (name != kManifestFile && name != kWeightsFile && name != kRulesFile && name != kTrainingFile)) {
      return Invalid(folder.string(), " holds ", name,
                     ", which is no part of a model and would be lost; choose another folder");
    }
  }
  return error ? Invalid("cannot use ", folder.string(), ": ", error.message()) : absl::OkStatus();
}

absl::Status SaveModel(const Model& model, const fs::path& folder, std::string_view training) {
  RETURN_IF_ERROR(CheckModel(model));
  RETURN_IF_ERROR(CheckModelDestination(folder));
  v1::Manifest manifest = model.manifest;
  manifest.set_format_version(kModelFormatVersion);
  std::string text;
  RETURN_IF_ERROR(json::MessageToJsonString(
      manifest, &text, {.add_whitespace = true, .preserve_proto_field_names = true}));
  return WriteFolder(folder, [&](const fs::path& scratch) {
    RETURN_IF_ERROR(WriteFile(scratch / kManifestFile, text));
    RETURN_IF_ERROR(WriteFile(scratch / kWeightsFile, SerializeWeights(model)));
    if (!training.empty()) RETURN_IF_ERROR(WriteFile(scratch / kTrainingFile, training));
    return WriteFile(scratch / kRulesFile, model.rules);
  });
}

}  // namespace tagbank
