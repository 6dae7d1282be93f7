// Takes a label's logit apart. It is linear in the features, so each value's share is exactly
// weight x (value - center), and an object's share is the sum over its values.
#ifndef TAGBANK_SERVICES_CLASSIFIER_EXPLAINER_H_
#define TAGBANK_SERVICES_CLASSIFIER_EXPLAINER_H_

#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/model.h"
#include "services/classifier/heat_map.h"
#include "services/classifier/scorer.h"
#include "tagbank/v1/classifier.pb.h"

namespace tagbank {

// Explains a model's labels for one picture. Immutable.
class Explainer {
 public:
  // `peaks` has an entry for each feature, as v1::FeatureVector defines it. They and `model` must
  // outlive the result. With the bank's `responses`, explanations have heat maps. Fails as Score
  // does, and for peaks or responses that do not fit a bank.
  static absl::StatusOr<Explainer> For(const Model& model, const FeatureViews& features,
                                       std::vector<std::string_view> peaks,
                                       FeatureViews responses = {});

  // `label` is a position among the model's labels.
  v1::Explanation Explain(int label) const;

 private:
  Explainer() = default;

  void AddObjects(int feature, int label, v1::Explanation& explanation) const;

  const Model* model_ = nullptr;
  std::vector<Vector> centered_;
  std::vector<std::string_view> peaks_;
  std::optional<HeatMapper> heat_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_EXPLAINER_H_
