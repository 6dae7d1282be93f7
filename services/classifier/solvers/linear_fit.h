// What every learner takes and returns: linear classifiers with penalties chosen by
// cross-validation.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_LINEAR_FIT_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_LINEAR_FIT_H_

#include <functional>
#include <vector>

#include "absl/types/span.h"
#include "common/matrix.h"
#include "common/truth.h"
#include "common/worker_pool.h"

namespace tagbank {

struct LinearProblem {
  // A row for each image. Columns have mean 0 and a variance near 1, or are all 0.
  const Matrix& features;
  // Group g is the columns from group_starts[g] up to group_starts[g + 1]: one object's values.
  absl::Span<const int> group_starts;
  // Each label is present in at least two images, and absent from at least two.
  const Truth& truth;
  // Each image's fold, from 0 to fold_count - 1. A fold may lack a label's examples.
  absl::Span<const int> folds;
  int fold_count = 0;
  WorkerPool& pool;
  // To be called once for each label that is done, from any thread.
  std::function<void()> label_done = [] {};
};

struct LinearFit {
  // A row for each label, fitted on all images.
  Matrix weights;
  Vector bias;
  // For each image and label, known or not: the decision value of the classifier that was fitted
  // without the image's fold, at the chosen penalty.
  Matrix out_of_fold;
  // For each label, the chosen lambda of: mean loss + lambda * penalty(weights).
  std::vector<float> penalties;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_LINEAR_FIT_H_
