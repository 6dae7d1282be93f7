#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_WEIGHT_SPACE_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_WEIGHT_SPACE_H_

#include "common/matrix.h"
#include "common/worker_pool.h"

namespace tagbank {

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
  // Turns gradients into good directions of descent, for losses whose second derivatives average
  // `curvatures` (one for each row) under a penalty of `strength`. Correlated features have a few
  // directions of huge variance, which would slow a search down in proportion to the number of
  // examples; this divides those out. With few examples it changes nothing.
  Matrix Precondition(const Matrix& gradients, const Vector& curvatures, float strength) const;
  // The dot product of two weight vectors, given the second one's Values too.
  float Dot(const Eigen::ArrayXf& a, const Eigen::ArrayXf& b, const Eigen::ArrayXf& values) const {
    return (a * (shares() ? values : b)).sum();
  }

 private:
  void FindAxes();
  bool shares() const { return gram_.size() > 0; }

  const Matrix& features_;
  Matrix gram_;
  // The leading eigenvectors of X'X, as rows, and their eigenvalues, ascending.
  Matrix axes_;
  Eigen::ArrayXf spreads_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_WEIGHT_SPACE_H_
