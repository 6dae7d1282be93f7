// The vector loops of the sparse solvers.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_KERNELS_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_KERNELS_H_

#include "absl/types/span.h"

namespace tagbank::sparse {

// Every vector over images is padded with zeros to a multiple of this.
inline constexpr int kPadding = 16;
inline constexpr int Padded(int size) { return (size + kPadding - 1) / kPadding * kPadding; }

// `columns` holds one feature's values after another's, for `images` images (padded), and
// `per_image` a row of that length for each of the `outputs`. `per_column` has a row of `outputs`
// values for each column.
struct Shape {
  int columns = 0;
  int images = 0;
  int outputs = 0;
};

// per_column = columns per_image'
void Correlate(const Shape& shape, const float* columns, const float* per_image, float* per_column);

// per_image += per_column' columns
void Accumulate(const Shape& shape, const float* columns, const float* per_column,
                float* per_image);

struct Moments {
  float mean = 0;
  float squares = 0;
};

// Takes the values of `column` where `kept` is positive, subtracts their mean under the weights
// roots^2, and writes them to `out`, times `roots`. The weights sum to `total`. Returns that mean
// and the sum of the squares of `out`, which needs room for kPadding more values than `roots`.
Moments SampleColumn(const float* column, absl::Span<const float> kept,
                     absl::Span<const float> roots, float total, float* out);

}  // namespace tagbank::sparse

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_KERNELS_H_
