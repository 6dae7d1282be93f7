#include "services/classifier/scorer.h"

#include "common/status.h"

namespace tagbank {

absl::StatusOr<std::vector<Vector>> Centered(const Model& model, const FeatureViews& features) {
  if (features.size() != model.blocks.size()) {
    return Invalid("the model reads ", model.blocks.size(), " features, not ", features.size());
  }
  std::vector<Vector> centered;
  for (int i = 0; i < std::ssize(features); ++i) {
    const FeatureBlock& block = model.blocks[i];
    if (features[i].size() != block.columns.size() || !AsVector(features[i]).allFinite()) {
      return Invalid("feature ", model.manifest.features(i).name(), " must have ",
                     block.columns.size(), " finite values");
    }
    centered.emplace_back(AsVector(features[i]) - AsVector(block.center));
  }
  return centered;
}

absl::StatusOr<std::vector<float>> Score(const Model& model, const FeatureViews& features) {
  ASSIGN_OR_RETURN(const std::vector<Vector> centered, Centered(model, features));
  std::vector<float> scores = model.bias;
  for (size_t i = 0; i < centered.size(); ++i) {
    for (int label = 0; label < std::ssize(scores); ++label) {
      scores[label] += model.blocks[i].weights.Dot(label, centered[i]);
    }
  }
  if (!AsVector(scores).allFinite()) {
    return Invalid(
        "the features' values or the model's weights are so large that a score overflows");
  }
  ToProbabilities(model.manifest.single_label(), absl::MakeSpan(scores));
  return scores;
}

}  // namespace tagbank
