#include "common/head_model.h"

#include <numeric>

namespace tagbank {
namespace {

void AddEmbedding(absl::Span<const TextHead> heads, const TextCalibration& calibration,
                  Model& model) {
  model.manifest.add_features()->set_name(kEmbedding);
  FeatureBlock& block = model.blocks.emplace_back();
  block.columns.resize(kEmbeddingSize);
  std::iota(block.columns.begin(), block.columns.end(), 0);
  block.center.assign(calibration.embedding_center().begin(), calibration.embedding_center().end());
  for (const TextHead& head : heads) block.weights.AddRow(head.embedding_weights);
}

// Each label is an object of the bank, and reads only its own values for the whole picture.
void AddBank(absl::Span<const TextHead> heads, const TextCalibration& calibration, Model& model) {
  v1::FeatureSpec& spec = *model.manifest.add_features();
  spec.set_name(kObjectBank);
  for (const int32_t window : calibration.windows()) spec.add_windows(window);
  const int scales = spec.windows_size();
  FeatureBlock& block = model.blocks.emplace_back();
  block.filters.resize(std::ssize(heads), kEmbeddingSize);
  for (int label = 0; label < std::ssize(heads); ++label) {
    const TextHead& head = heads[label];
    spec.add_objects(model.manifest.labels(label).name());
    block.filters.row(label) = head.detector;
    block.weights.AddRow(head.window_weights, label * scales);
    for (int scale = 0; scale < scales; ++scale) {
      block.columns.push_back(BankColumn({.object = label, .scale = scale, .cell = 0}, scales));
      block.center.push_back(head.window_center[scale]);
    }
  }
}

}  // namespace

Model ModelOfHeads(absl::Span<const std::string> names, absl::Span<const TextHead> heads) {
  const TextCalibration& calibration = TextCalibration::Default();
  Model model;
  for (const std::string& name : names) {
    v1::LabelSpec& spec = *model.manifest.add_labels();
    spec.set_name(name);
    spec.set_threshold(calibration.threshold());
  }
  for (const TextHead& head : heads) model.bias.push_back(head.bias);
  AddEmbedding(heads, calibration, model);
  AddBank(heads, calibration, model);
  return model;
}

}  // namespace tagbank
