// The sparse-group penalty on one block of weights:
//   values * (sum of magnitudes) + groups * sqrt(size) * (L2 norm).
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_PENALTY_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_PENALTY_H_

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace tagbank::sparse {

using Values = Eigen::Map<Eigen::ArrayXf>;
using ConstValues = Eigen::Map<const Eigen::ArrayXf>;

struct Penalty {
  float values = 0;
  float groups = 0;

  Penalty Times(float factor) const { return {values * factor, groups * factor}; }

  double Of(const ConstValues& weights) const {
    const auto exact = weights.cast<double>();
    return (values * exact.abs().sum()) +
           (groups * std::sqrt(static_cast<double>(exact.size()) * exact.square().sum()));
  }

  // The proximal step: soft-thresholds each value, and then the norm.
  void Shrink(Values weights) const {
    if (values > 0) weights -= weights.max(-values).min(values);
    if (groups == 0) return;
    const float size = RootMeanSquare(weights);
    weights *= size > groups ? 1 - (groups / size) : 0;
  }

  // For a block of zeros, by how much the loss's gradient exceeds what the penalty holds back. The
  // block is optimal unless this is positive. Below zero, it still ranks the blocks.
  float Excess(const ConstValues& gradient) const {
    if (gradient.size() == 1) return std::abs(gradient[0]) - values - groups;
    return RootMeanSquare((gradient.abs() - values).max(0)) - groups;
  }

  // The root mean square of the smallest subgradient of loss + penalty: 0 at the optimum.
  float Violation(const ConstValues& weights, const ConstValues& gradient) const {
    const float size = RootMeanSquare(weights);
    if (size == 0) return std::max(Excess(gradient), 0.0F);
    const auto smooth = gradient + (weights * (groups / size));
    if (values == 0) return RootMeanSquare(smooth);
    return RootMeanSquare(
        (weights == 0)
            .select((gradient.abs() - values).max(0), smooth + (weights.sign() * values)));
  }

  template <typename Array>
  static float RootMeanSquare(const Array& array) {
    return std::sqrt(array.square().mean());
  }
};

}  // namespace tagbank::sparse

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_PENALTY_H_
