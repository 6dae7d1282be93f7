// The dense types that vectors and weights are kept in.
#ifndef TAGBANK_COMMON_MATRIX_H_
#define TAGBANK_COMMON_MATRIX_H_

#include <Eigen/Core>

#include "absl/types/span.h"

namespace tagbank {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vector = Eigen::VectorXf;

inline Eigen::Map<const Vector> AsVector(absl::Span<const float> values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}

inline absl::Span<const float> RowOf(const Matrix& matrix, Eigen::Index row) {
  return {matrix.data() + (row * matrix.cols()), static_cast<size_t>(matrix.cols())};
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_MATRIX_H_
