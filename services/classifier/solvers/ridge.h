// Classifiers under an L2 penalty: the Object Bank paper's LR, and a linear SVM. Each minimises
//
//   mean loss(y, x . w + b) + lambda |w|^2 / 2,     y = -1 or 1, b unpenalised.
//
// Conjugate gradients run for many labels and folds at once, so that a step is a matrix product.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_RIDGE_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_RIDGE_H_

#include <cstdint>

#include "services/classifier/solvers/linear_fit.h"

namespace tagbank {

enum class Loss : uint8_t {
  kLogistic,      // log(1 + exp(-y f))
  kSquaredHinge,  // max(0, 1 - y f)^2
};

// The coordinates in which weights are sought, as rows. With more features than examples, they are
// the examples' shares a of w = X'a, and the features enter only through the Gram matrix X X', so
// their number no longer matters. Otherwise they are w itself.
class WeightSpace {
 public:
  // `features` must outlive the space.
  WeightSpace(const Matrix& features, WorkerPool& pool);

  Eigen::Index size() const { return shares() ? features_.rows() : features_.cols(); }
  // The coordinates of X'a, for each row a.
  Matrix FromShares(const Matrix& shares) const;
  Matrix ToWeights(const Matrix& coordinates) const;
  // X w, for each row of coordinates.
  Matrix Values(const Matrix& coordinates) const;
  // The dot product of two weight vectors, given the second one's Values too.
  float Dot(const Eigen::ArrayXf& a, const Eigen::ArrayXf& b, const Eigen::ArrayXf& values) const {
    return (a * (shares() ? values : b)).sum();
  }

 private:
  bool shares() const { return gram_.size() > 0; }

  const Matrix& features_;
  Matrix gram_;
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

  // Takes a step for one problem; false once it has converged.
  bool Step(int row, float strength, float tolerance, const Eigen::ArrayXf& gradient,
            const Eigen::ArrayXf& mapped, Search& search);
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
