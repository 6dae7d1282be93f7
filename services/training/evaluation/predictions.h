// What a model says of a data set's images, beside the right answers.
#ifndef TAGBANK_SERVICES_TRAINING_EVALUATION_PREDICTIONS_H_
#define TAGBANK_SERVICES_TRAINING_EVALUATION_PREDICTIONS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/model.h"
#include "services/training/examples/examples.h"

namespace tagbank {

class ModelReasoner;

// A label that the data and the model share.
struct SharedLabel {
  // As the data has it.
  std::string name;
  // The model's name for it, and its position there.
  std::string model_name;
  int model_index = 0;
  float threshold = 0;
};

// A data set, cut down to the labels that a model has.
struct TestSet {
  // Its labels are the names of `labels`.
  Dataset dataset;
  std::vector<SharedLabel> labels;
  // The data's other labels.
  std::vector<std::string> left_out;
  // Each image has exactly one label, be it left out, and is known to lack the others.
  bool single_label = false;
};

// Matches by name or alias. Several names for one label of the model become one label, under the
// first of them. Fails if no image is left with a label.
absl::StatusOr<TestSet> MatchLabels(Dataset dataset, const v1::Manifest& manifest);

struct Predictions {
  std::vector<SharedLabel> labels;
  std::vector<std::string> labels_left_out;
  bool single_label = false;
  // The distinct, readable images.
  std::vector<fs::path> images;
  // Files that are unreadable, or repeat another.
  int files_left_out = 0;
  // How many of `images` the model has learnt from.
  int images_in_training = 0;
  // The hard rules that the accepted labels break, summed over the images. All of the model's
  // labels count, also those that the data lacks.
  int64_t contradictions = 0;
  // A row for each image and a column for each label.
  Matrix scores;
  Truth accepted;
  Truth truth;
};

// Scores each image as it is read, so memory does not depend on the size of the features.
// `training` are the images that the model has learnt from.
absl::StatusOr<Predictions> Predict(const std::shared_ptr<const Model>& model,
                                    const ModelReasoner& reasoner, const TestSet& test,
                                    absl::Span<const ImageDigest> training,
                                    const FeatureCache& cache, WorkerPool& pool,
                                    Reporter& reporter);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EVALUATION_PREDICTIONS_H_
