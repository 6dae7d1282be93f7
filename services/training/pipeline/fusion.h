// From several classifiers' out-of-fold decision values to one calibrated probability a label.
#ifndef TAGBANK_SERVICES_TRAINING_PIPELINE_FUSION_H_
#define TAGBANK_SERVICES_TRAINING_PIPELINE_FUSION_H_

#include <vector>

#include "common/matrix.h"
#include "common/truth.h"
#include "common/worker_pool.h"

namespace tagbank {

// logit(label) = sum over sources of weights(label, source) * decision(source, label) + bias(label)
struct Fusion {
  Matrix weights;
  Vector bias;

  // `sources` and the result have a row for each image and a column for each label.
  Matrix Logits(const std::vector<Matrix>& sources) const;
};

// Platt's calibration with several inputs: a logistic regression for each label, on targets that
// stop short of 0 and 1 by as much as its number of examples warrants. Weights are not negative.
// They are drawn towards the average of all labels' weights, which starts at `usual`, so a label
// with three examples borrows from the others.
Fusion FitFusion(const std::vector<Matrix>& sources, const Truth& truth, const Vector& usual,
                 WorkerPool& pool);

// The factor on `logits` under which their softmax best predicts each image's one label.
float FitSharpness(const Matrix& logits, const Truth& truth);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_PIPELINE_FUSION_H_
