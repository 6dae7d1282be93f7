// The steps between the int8 products, each on one token's row so that it stays in the first-level
// cache. Written once with Highway, and dispatched at run time.
#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_KERNELS_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_KERNELS_H_

#include <cstdint>

#include "absl/types/span.h"

namespace tagbank::kernels {

// Unless a kernel says otherwise, a row's length is a multiple of this.
inline constexpr int kRowMultiple = 256;
// What Quantize stores for 0.
inline constexpr int kZeroPoint = 128;
// Quantize's transform multiplies dot products by this.
inline constexpr int kRotationGain = 16;

inline constexpr float kLayerNormEpsilon = 1e-6F;

// out = (row - mean) / sqrt(variance + epsilon) * gain + bias
void LayerNorm(absl::Span<const float> row, absl::Span<const float> gain,
               absl::Span<const float> bias, absl::Span<float> out);

// The tanh form of GELU, in place, to within 1e-4 (1 + |x|).
void Gelu(absl::Span<float> row);

// How large Quantize's whole numbers may be, less the zero point.
enum class Range : uint8_t {
  // Up to 127.
  kBytes,
  // Also, for short_product.h: the two of an aligned pair add up to 128 at most. In each run of
  // kShortRun, the even pairs make a vector of length under 2^7.5, and so do the odd ones.
  kShortSums,
};
inline constexpr int kShortRun = 64;

// Rotates `row` in place and rounds it to the finest steps that `range` allows; returns the value
// of one step.
//
// A transformer's rows have a few huge values, which would leave the rest a handful of steps. So
// the row is cut in 16 segments, which are mixed by the Hadamard matrix H: that spreads each peak
// over 16 places. As H'H = 16 I, two rows treated alike keep their dot product but for that factor.
// Mixing whole segments needs no shuffles, and no calibration data.
float Quantize(absl::Span<float> row, absl::Span<uint8_t> out, Range range);

// What turns one product's integer sums back into values, for each output.
struct Dequantization {
  absl::Span<const int32_t> offset;
  absl::Span<const float> scale;
  absl::Span<const float> bias;
};

// out = (sums - offset) * scale * step + bias, added to `out` if `accumulate`.
void Dequantize(absl::Span<const int32_t> sums, const Dequantization& by, float step,
                bool accumulate, absl::Span<float> out);

// row = softmax(row * scale + log(counts)), to within 1e-4 of each value. Any length.
void Softmax(absl::Span<float> row, float scale, absl::Span<const float> counts);

// sums += row * scale. Any length.
void AddScaled(absl::Span<const float> row, float scale, absl::Span<float> sums);

// Rounds to bfloat16. Any length.
void ToBf16(absl::Span<const float> row, absl::Span<uint16_t> out);

}  // namespace tagbank::kernels

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_KERNELS_H_
