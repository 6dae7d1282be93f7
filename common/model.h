// A model in memory. Each label's logit is linear in the features:
//
//   logit(label) = bias(label) + sum over blocks of weights(label) . (values - center)
#ifndef TAGBANK_COMMON_MODEL_H_
#define TAGBANK_COMMON_MODEL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/feature_layout.h"
#include "common/matrix.h"
#include "common/weight_rows.h"
#include "tagbank/v1/model.pb.h"

namespace tagbank {

// The numbers that go with one of the manifest's features.
struct FeatureBlock {
  // A bank's detectors or a codebook, as in Detectors. Empty for other features.
  Matrix filters;
  // The feature's values that the model reads, ascending. Only these are computed and sent.
  std::vector<int32_t> columns;
  // Each column's value in a typical picture, from which its evidence is counted.
  std::vector<float> center;
  // A row for each label, over positions in `columns`.
  WeightRows weights;
};

struct Model {
  v1::Manifest manifest;
  // One for each of manifest.features().
  std::vector<FeatureBlock> blocks;
  // One for each of manifest.labels().
  std::vector<float> bias;
  // A rules file's text; see common/rules.h.
  std::string rules;
  // Identifies this version. Set when the model is loaded from its folder.
  std::string digest;
};

// Checks that a model's parts fit each other, so that nothing that uses it has to.
absl::Status CheckModel(const Model& model);

// Turns one picture's logits into its scores: by a softmax if `single_label`, else by sigmoids.
void ToProbabilities(bool single_label, absl::Span<float> logits);

bool NeedsBackbone(const v1::Manifest& manifest);

inline float ThresholdOf(const v1::LabelSpec& label) {
  return label.has_threshold() ? label.threshold() : 0.5F;
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_MODEL_H_
