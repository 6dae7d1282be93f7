#include "common/product.h"

#include <dnnl.h>
#include <omp.h>

#include "absl/log/check.h"

namespace tagbank {
namespace {

Matrix Product(const MatrixView& a, bool transpose_a, const MatrixView& b, bool transpose_b) {
  const Eigen::Index depth = transpose_a ? a.rows() : a.cols();
  CHECK_EQ(depth, transpose_b ? b.cols() : b.rows());
  Matrix result(transpose_a ? a.cols() : a.rows(), transpose_b ? b.rows() : b.cols());
  if (depth == 0 || result.size() == 0) return result.setZero();
  StayOnThisThread();
  CHECK_EQ(dnnl_sgemm(transpose_a ? 'T' : 'N', transpose_b ? 'T' : 'N', result.rows(),
                      result.cols(), depth, 1, a.data(), a.outerStride(), b.data(), b.outerStride(),
                      0, result.data(), result.cols()),
           dnnl_success);
  return result;
}

}  // namespace

void StayOnThisThread() { omp_set_num_threads(1); }

Matrix Multiply(const MatrixView& a, const MatrixView& b) { return Product(a, false, b, false); }

Matrix MultiplyRows(const MatrixView& a, const MatrixView& b) { return Product(a, false, b, true); }

Matrix MultiplyColumns(const MatrixView& a, const MatrixView& b) {
  return Product(a, true, b, false);
}

}  // namespace tagbank
