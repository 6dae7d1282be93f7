// From examples to a model, with nothing to tune.
//
// Each feature gets its own classifier for each label, with its penalty chosen by cross-validation.
// Their out-of-fold decisions, and those of the classifier made from the label's name, are fused
// and calibrated for each label. All of that is linear, so it folds into one weight a value. The
// calibrated scores then give the rules and the thresholds.
//
// chi2-svm differs in one step: a single classifier takes a weighted sum of all features' kernels.
#ifndef TAGBANK_SERVICES_TRAINING_PIPELINE_TRAINER_H_
#define TAGBANK_SERVICES_TRAINING_PIPELINE_TRAINER_H_

#include "absl/status/statusor.h"
#include "common/model.h"
#include "services/training/examples/examples.h"
#include "services/training/examples/training_record.h"
#include "services/training/pipeline/block.h"
#include "services/training/pipeline/classifier.h"
#include "services/training/pipeline/feature_set.h"
#include "services/training/pipeline/rule_learning.h"

namespace tagbank {

struct TrainerOptions {
  Classifier classifier = Classifier::kLr;
  // If enabled, the classifier only ranks the values, and `lr` is refitted on those that are kept.
  Compression compression{};
  // Whether the data was single-label before copies of a file were merged.
  bool single_label = false;
  GivenRules rules{};
  // For chi2-svm: each label trains only on the images near its boundary.
  bool smart_sampling = false;
};

// Fails for options that contradict each other, or that cannot cope with so many images.
absl::Status CheckOptions(const TrainerOptions& options, size_t images);

struct Trained {
  // The caller fills in the manifest's backbone and description.
  Model model;
  TrainingRecord record;
};

// `examples` hold the features of `features`.
absl::StatusOr<Trained> Train(Examples examples, const FeatureSet& features,
                              const TrainerOptions& options, WorkerPool& pool, Reporter& reporter);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_PIPELINE_TRAINER_H_
