#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_INT8_LINEAR_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_INT8_LINEAR_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "services/features/backbone/fixed_product.h"
#include "services/features/backbone/layer_weights.h"

namespace tagbank {

// Row `row` of a matrix that has `width` columns.
template <typename T>
absl::Span<T> Row(absl::Span<T> matrix, int row, int width) {
  return matrix.subspan(static_cast<size_t>(row) * width, width);
}

// A linear layer in 8 bits, with a scale for each token and for each output; see kernels::Quantize.
// Immutable.
class Int8Linear {
 public:
  // The integer results for some tokens, and the size of each token's step.
  struct Sums {
    Scratch<int32_t> sums;
    Scratch<float> steps;
  };

  // The outputs of `parts`, side by side, for `tokens` tokens at a time.
  Int8Linear(const std::vector<LinearWeights>& parts, int tokens);

  int outputs() const { return static_cast<int>(bias_.size()); }

  // `fill` writes a token's input, which is quantized while it is still in cache.
  void Multiply(absl::FunctionRef<void(int token, absl::Span<float> input)> fill, Sums& sums) const;

  // Writes a token's output to `out`, or with `accumulate` adds it.
  void Read(Sums& sums, int token, absl::Span<float> out, bool accumulate = false) const;

 private:
  int tokens_;
  int inputs_;
  hwy::AlignedVector<float> bias_;
  hwy::AlignedVector<float> scale_;
  hwy::AlignedVector<int32_t> offset_;
  FixedProduct product_;
  dnnl::memory weights_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_INT8_LINEAR_H_
