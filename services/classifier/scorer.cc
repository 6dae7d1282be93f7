#include "services/classifier/scorer.h"

#include <cmath>

#include "common/status.h"

namespace tagbank {

absl::StatusOr<std::vector<float>> Score(const Model& model, const FeatureViews& features) {
  if (features.size() != model.blocks.size()) {
    return Invalid("the model reads ", model.blocks.size(), " features, not ", features.size());
  }
  std::vector<float> scores = model.bias;
  for (int i = 0; i < std::ssize(features); ++i) {
    const FeatureBlock& block = model.blocks[i];
    if (features[i].size() != block.columns.size() || !AsVector(features[i]).allFinite()) {
      return Invalid("feature ", model.manifest.features(i).name(), " must have ",
                     block.columns.size(), " finite values");
    }
    const Vector centered = AsVector(features[i]) - AsVector(block.center);
    for (int label = 0; label < std::ssize(scores); ++label) {
      scores[label] += block.weights.Dot(label, centered);
    }
  }
  auto values = Eigen::ArrayXf::Map(scores.data(), std::ssize(scores));
  if (model.manifest.single_label()) {
    values = (values - values.maxCoeff()).exp();
    values /= values.sum();
  } else {
    for (float& score : scores) score = 1 / (1 + std::exp(-score));
  }
  return scores;
}

}  // namespace tagbank
