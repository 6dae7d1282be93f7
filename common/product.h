// Large matrix products on oneDNN, which picks its instructions at run time; Eigen's are fixed
// when compiling. They run on the calling thread.
#ifndef TAGBANK_COMMON_PRODUCT_H_
#define TAGBANK_COMMON_PRODUCT_H_

#include "common/matrix.h"

namespace tagbank {

using MatrixView = Eigen::Ref<const Matrix>;

// Keeps oneDNN's work on the calling thread, from now on. Call it before any use of oneDNN.
void StayOnThisThread();

// a b
Matrix Multiply(const MatrixView& a, const MatrixView& b);
// a b', the dot products of a's rows with b's.
Matrix MultiplyRows(const MatrixView& a, const MatrixView& b);
// a' b, the dot products of a's columns with b's.
Matrix MultiplyColumns(const MatrixView& a, const MatrixView& b);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_PRODUCT_H_
