// What a trained model remembers of its training. Serving does not read it.
#ifndef TAGBANK_SERVICES_TRAINING_EXAMPLES_TRAINING_RECORD_H_
#define TAGBANK_SERVICES_TRAINING_EXAMPLES_TRAINING_RECORD_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/matrix.h"
#include "common/truth.h"
#include "services/training/examples/feature_cache.h"

namespace tagbank {

struct TrainingRecord {
  // Every image that the model has learnt from.
  std::vector<ImageDigest> images;
  // Calibrated probabilities from classifiers that had not seen the image, and the right answers:
  // a row for each of `images` and a column for each label. Both are empty in an extended model.
  Matrix out_of_fold;
  Truth truth;
};

// For SaveModel.
std::string SerializeRecord(const TrainingRecord& record);

// An empty record if the model's folder has none.
absl::StatusOr<TrainingRecord> LoadRecord(const fs::path& model_folder);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EXAMPLES_TRAINING_RECORD_H_
