// Classifiers under an L2 penalty: the Object Bank paper's LR, and a linear SVM. Each minimises
//
//   mean loss(y, x . w + b) + lambda |w|^2 / 2,     y = -1 or 1, b unpenalised.
//
// Conjugate gradients run for many labels and folds at once, so that a step is a matrix product.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_RIDGE_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_RIDGE_H_

#include <cstdint>

#include "services/classifier/solvers/linear_fit.h"
#include "services/classifier/solvers/weight_space.h"

namespace tagbank {

enum class Loss : uint8_t {
  kLogistic,      // log(1 + exp(-y f))
  kSquaredHinge,  // max(0, 1 - y f)^2
};

// Problems over the same examples, a row each. Their solutions persist, so solving again at a
// nearby penalty is quick.
class RidgeBatch {
 public:
  // A target is 1 or -1, or 0 for an example that the problem leaves out.
  RidgeBatch(const WeightSpace& space, Loss loss, Matrix targets);

  // Solves the problems `rows` for: sum of losses + strength |w|^2 / 2. Ends when the gradient's
  // length is within `tolerance` times strength |w|, which bounds the relative error of w by as
  // much.
  void Solve(std::vector<int> rows, float strength, float tolerance);

  auto coordinates(int row) const { return coordinates_.row(row); }
  float bias(int row) const { return biases_[row]; }
  // The decision values of all examples, also of those left out.
  Eigen::RowVectorXf Decisions(int row) const { return values_.row(row).array() + biases_[row]; }

 private:
  struct Search;
  struct Slope;

  // Takes a step for one problem; false once it has converged.
  bool Step(int row, float strength, float tolerance, const Slope& slope, Search& search);
  // Minimises over the bias, and over the step along a direction; returns the step.
  float LineSearch(int row, float strength, const Eigen::ArrayXf& direction,
                   const Eigen::ArrayXf& mapped);

  const WeightSpace& space_;
  Loss loss_;
  Matrix targets_;
  Matrix coordinates_;
  Matrix values_;
  Vector biases_;
};

// Follows a path of penalties for each label, and keeps the one with the least out-of-fold loss.
LinearFit FitRidge(Loss loss, const LinearProblem& problem);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_RIDGE_H_
