// The features that a model is to be trained on.
#ifndef TAGBANK_SERVICES_TRAINING_PIPELINE_FEATURE_SET_H_
#define TAGBANK_SERVICES_TRAINING_PIPELINE_FEATURE_SET_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/detectors.h"
#include "common/model.h"
#include "common/text_head.h"
#include "services/features/extractor.h"
#include "services/training/text_model.h"

namespace tagbank {

struct FeatureChoice {
  v1::FeatureSpec spec;
  Matrix filters{};
  std::vector<int32_t> columns{};
};

// What the backbone knows of a label before it has seen an example: the classifier made from its
// name, which reads the embedding and the values of one object of the bank.
struct NamePrior {
  std::string label;
  int object = 0;
  TextHead head;
};

struct FeatureSet {
  std::vector<FeatureChoice> features;
  // Empty, or one for each label of the data.
  std::vector<NamePrior> priors;

  absl::StatusOr<Extractor> MakeExtractor(Pass pass = Pass::kFull) const;
  // The position of the feature called `name`, or -1.
  int Find(std::string_view name) const;
};

// The whole vectors of these features.
absl::StatusOr<FeatureSet> ChooseFeatures(std::vector<Detectors> features);

// Narrows a bank to each detector's best responses in the whole picture: a 21st of its values.
void DropPyramid(FeatureSet& set);

// Adds the labels' priors, and a detector for each label that has none, if the set has both the
// embedding and a bank with the calibration's windows. Call it before DropPyramid.
absl::Status AddPriors(const std::vector<std::string>& labels, const Model& detectors,
                       const TextEmbedder& embed, FeatureSet& set);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_PIPELINE_FEATURE_SET_H_
