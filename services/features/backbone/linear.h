#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_LINEAR_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_LINEAR_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "common/matrix.h"
#include "services/features/backbone/fixed_product.h"
#include "services/features/backbone/kernels.h"
#include "services/features/backbone/layer_weights.h"
#include "services/features/backbone/precision.h"
#include "services/features/backbone/short_product.h"

namespace tagbank {

// A linear layer. In int8 it has a scale for each token and for each output; see kernels::Quantize.
// It takes and gives one token's row at a time, so that the steps before and after it find that row
// in the first-level cache. Thread-safe. Like oneDNN under it, it throws on failure.
class Linear {
 public:
  // The unfinished results for some tokens.
  struct Sums {
    int tokens = 0;
    Scratch<float> floats;
    Scratch<int32_t> integers;
    Scratch<float> steps;
  };

  // The outputs of `parts`, side by side. The weights are copied. `precision` is kInt8 or kFp32.
  Linear(const std::vector<LinearWeights>& parts, Precision precision);

  Linear(const Linear&) = delete;
  Linear& operator=(const Linear&) = delete;

  int outputs() const { return static_cast<int>(bias_.size()); }

  // `fill` writes a token's input.
  void Multiply(int tokens, absl::FunctionRef<void(int token, absl::Span<float> input)> fill,
                Sums& sums) const;

  // Writes a token's output to `out`, or with `accumulate` adds it.
  void Read(Sums& sums, int token, absl::Span<float> out, bool accumulate = false) const;

  // Both steps, with a row for each token.
  Matrix Apply(const Matrix& inputs) const;

 private:
  FixedProduct Compile(int tokens, const dnnl::memory::desc& weights) const;
  std::vector<uint8_t> Quantize(const std::vector<LinearWeights>& parts);

  bool int8_;
  kernels::Range range_;
  int inputs_;
  hwy::AlignedVector<float> bias_;
  hwy::AlignedVector<float> scale_;
  hwy::AlignedVector<int32_t> offset_;
  // The product is either this one or oneDNN's, which the rest are for.
  std::optional<short_product::Product> short_product_;
  dnnl::memory::desc layout_;
  std::shared_ptr<std::byte> weights_;
  ProductsByTokens products_{[this](int tokens) { return Compile(tokens, layout_); }};
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_LINEAR_H_
