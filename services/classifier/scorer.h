// Scores labels from feature vectors, as common/model.h defines it.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SCORER_H_
#define TAGBANK_SERVICES_CLASSIFIER_SCORER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/model.h"

namespace tagbank {

// For each block of a model, the values of its columns.
using FeatureViews = std::vector<absl::Span<const float>>;

// Each block's values less its center. Fails if the vectors do not fit the model or are not finite.
absl::StatusOr<std::vector<Vector>> Centered(const Model& model, const FeatureViews& features);

// One probability for each label. Fails as Centered does, and if a sum overflows.
absl::StatusOr<std::vector<float>> Score(const Model& model, const FeatureViews& features);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SCORER_H_
