// One support vector machine, solved in the dual. It minimises
//
//   C sum of max(0, 1 - y f) + |w|^2 / 2,     f = x . w + b, y = -1 or 1, b unpenalised,
//
// as LIBSVM does. The unknowns are the examples' shares a of w = X'a, with 0 <= y a <= C.
//
// A free bias adds the constraint that the shares sum to 0, for which SMO moves pairs and searches
// all examples for each pair. Here the method of multipliers keeps the constraint, with the bias as
// its multiplier. That leaves plain coordinate descent, whose step adds one row of the Gram matrix.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_DUAL_SVM_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_DUAL_SVM_H_

#include <vector>

#include "services/classifier/solvers/gram.h"

namespace tagbank {

struct SvmExample {
  // Its row of the Gram matrix.
  int index;
  // 1 or -1.
  float target;
};

// The solution persists, so solving again with more examples or a greater C is quick.
class DualSvm {
 public:
  // `gram` must outlive this. Convergence is quickest if its diagonal is near 1.
  explicit DualSvm(const Gram& gram, std::vector<SvmExample> examples = {});

  void Add(SvmExample example) { examples_.push_back(example); }
  const std::vector<SvmExample>& examples() const { return examples_; }

  // The examples' rows must be prepared, and `cost`, which is C, must not be less than last time.
  // Ends when a pass finds each margin y f, and the shares' sum, within `tolerance` of what
  // optimality demands. Returns false if it gave up first; the result is then only approximate.
  bool Solve(float cost, float tolerance);

  // For each row of the Gram matrix; 0 for those that are not examples.
  const Eigen::RowVectorXf& shares() const { return shares_; }
  float bias() const { return static_cast<float>(bias_); }
  // f, for any row of the Gram matrix.
  float Decision(int index) const { return values_[index] + bias(); }

 private:
  // Optimises each share in turn, and returns the worst violation that it met.
  float Pass(float cost);

  const Gram* gram_;
  std::vector<SvmExample> examples_;
  Eigen::RowVectorXf shares_;
  // X w.
  Eigen::RowVectorXf values_;
  // The multiplier, plus the slope of the penalty on `imbalance_`.
  double bias_ = 0;
  // The sum of the shares.
  double imbalance_ = 0;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_DUAL_SVM_H_
