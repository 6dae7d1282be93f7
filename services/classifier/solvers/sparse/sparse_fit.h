// Sparse logistic regression (Li, Su, Xing and Fei-Fei 2010, section 4), with the penalty chosen
// by cross-validation. The intercept is never penalised.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_SPARSE_FIT_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_SPARSE_FIT_H_

#include <cstdint>

#include "services/classifier/solvers/linear_fit.h"

namespace tagbank {

enum class Sparsity : uint8_t {
  kValues,  // lr1: the sum of the weights' magnitudes.
  kGroups,  // lrg: the sum over groups of sqrt(group's size) * (L2 norm of its weights).
  kBoth,    // lrg1: the mean of those two.
};

// One classifier for each label, against the rest, from the images where the label is known.
LinearFit FitSparse(Sparsity sparsity, const LinearProblem& problem);

// One softmax over the labels, of which each image must have exactly one. An object's weights for
// all labels are one group, so the labels share their objects. `out_of_fold` holds the logits.
LinearFit FitGroupSoftmax(const LinearProblem& problem);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_SPARSE_FIT_H_
