#include "services/features/backbone/kernels.h"

#include <cmath>
#include <numbers>

// Vectors are held in arrays, which rules out the targets whose vectors have no fixed size.
#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "services/features/backbone/kernels.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tagbank::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Floats = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);

HWY_INLINE Floats Splat(float value) { return hn::Set(kTag, value); }
HWY_INLINE Floats At(absl::Span<const float> row, size_t i) { return hn::LoadU(kTag, &row[i]); }

// 2^x to a relative error of 5e-5: the nearest whole power, times the series of 2^r = e^(r ln 2)
// up to r^4, for |r| <= 1/2.
HWY_INLINE Floats Exp2(Floats x) {
  constexpr float kLn2 = std::numbers::ln2_v<float>;
  const hn::RebindToSigned<Tag> integers;
  x = hn::Clamp(x, Splat(-100), Splat(100));
  const auto whole = hn::NearestInt(x);
  const Floats r = hn::Sub(x, hn::ConvertTo(kTag, whole));
  Floats sum = hn::MulAdd(r, Splat(kLn2 * kLn2 * kLn2 * kLn2 / 24), Splat(kLn2 * kLn2 * kLn2 / 6));
  sum = hn::MulAdd(sum, r, Splat(kLn2 * kLn2 / 2));
  sum = hn::MulAdd(sum, r, Splat(kLn2));
  sum = hn::MulAdd(sum, r, Splat(1));
  return hn::BitCast(kTag, hn::Add(hn::BitCast(integers, sum), hn::ShiftLeft<23>(whole)));
}

void LayerNorm(absl::Span<const float> row, absl::Span<const float> gain,
               absl::Span<const float> bias, absl::Span<float> out) {
  const auto size = static_cast<float>(row.size());
  Floats sum = Splat(0);
  for (size_t i = 0; i < row.size(); i += kLanes) sum = hn::Add(sum, At(row, i));
  const Floats mean = Splat(hn::ReduceSum(kTag, sum) / size);
  Floats squares = Splat(0);
  for (size_t i = 0; i < row.size(); i += kLanes) {
    const Floats deviation = hn::Sub(At(row, i), mean);
    squares = hn::MulAdd(deviation, deviation, squares);
  }
  const Floats scale =
      Splat(1 / std::sqrt((hn::ReduceSum(kTag, squares) / size) + kLayerNormEpsilon));
  for (size_t i = 0; i < row.size(); i += kLanes) {
    const Floats normal = hn::Mul(hn::Sub(At(row, i), mean), scale);
    hn::StoreU(hn::MulAdd(normal, At(gain, i), At(bias, i)), kTag, &out[i]);
  }
}

// x (1 + tanh u) / 2 = x / (1 + e^(-2u)), where u = sqrt(2 / pi) (x + 0.044715 x^3).
void Gelu(absl::Span<float> row) {
  constexpr float kLinear = -2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float> *
                            std::numbers::log2e_v<float>;
  for (size_t i = 0; i < row.size(); i += kLanes) {
    const Floats x = At(row, i);
    const Floats slope = hn::MulAdd(hn::Mul(x, x), Splat(kLinear * 0.044715F), Splat(kLinear));
    hn::StoreU(hn::Div(x, hn::Add(Splat(1), Exp2(hn::Mul(x, slope)))), kTag, &row[i]);
  }
}

// Returns the largest magnitude after the rotation.
HWY_INLINE float Rotate(absl::Span<float> row) {
  constexpr size_t kSegments = kRotationGain;
  const size_t segment = row.size() / kSegments;
  Floats peak = Splat(0);
  for (size_t i = 0; i < segment; i += kLanes) {
    Floats values[kSegments];  // NOLINT(*-avoid-c-arrays): std::array drops vector attributes.
#pragma GCC unroll 16
    for (size_t s = 0; s < kSegments; ++s) values[s] = At(row, (s * segment) + i);
#pragma GCC unroll 4
    for (size_t stage = 0; stage < 4; ++stage) {
#pragma GCC unroll 16
      for (size_t s = 0; s < kSegments; ++s) {
        const size_t partner = s ^ (size_t{1} << stage);
        if (partner < s) continue;
        const Floats sum = hn::Add(values[s], values[partner]);
        values[partner] = hn::Sub(values[s], values[partner]);
        values[s] = sum;
      }
    }
#pragma GCC unroll 16
    for (size_t s = 0; s < kSegments; ++s) {
      peak = hn::Max(peak, hn::Abs(values[s]));
      hn::StoreU(values[s], kTag, &row[(s * segment) + i]);
    }
  }
  return hn::ReduceMax(kTag, peak);
}

// The finest step that keeps pairs and runs in Range::kShortSums.
HWY_INLINE float ShortSumsStep(absl::Span<const float> row) {
  // Rounding adds up to 1 to a pair, and up to half of the root of 32 to a length.
  constexpr float kMostPair = 127;
  constexpr float kMostLength = 178;
  const hn::FixedTag<float, 4> four;
  auto square = hn::Zero(four);
  for (size_t run = 0; run < row.size(); run += kShortRun) {
    auto squares = hn::Zero(four);
    for (size_t i = run; i < run + kShortRun; i += 4) {
      const auto values = hn::LoadU(four, &row[i]);
      squares = hn::MulAdd(values, values, squares);
    }
    square = hn::Max(square, hn::Add(squares, hn::Reverse2(four, squares)));
  }
  Floats pairs = Splat(0);
  for (size_t i = 0; i < row.size(); i += kLanes) {
    pairs = hn::Max(pairs, hn::Abs(hn::Add(At(row, i), hn::Reverse2(kTag, At(row, i)))));
  }
  return std::max(hn::ReduceMax(kTag, pairs) / kMostPair,
                  std::sqrt(hn::ReduceMax(four, square)) / kMostLength);
}

float Quantize(absl::Span<float> row, absl::Span<uint8_t> out, Range range) {
  float step = std::max(Rotate(row), 1e-20F) / (kZeroPoint - 1);
  if (range == Range::kShortSums) step = std::max(step, ShortSumsStep(row));
  const hn::Repartition<int16_t, Tag> shorts;
  const hn::Repartition<uint8_t, Tag> bytes;
  const Floats inverse = Splat(1 / step);
  for (size_t i = 0; i < row.size(); i += 4 * kLanes) {
    const auto rounded = [&](size_t part) HWY_ATTR {
      return hn::NearestInt(hn::MulAdd(At(row, i + (part * kLanes)), inverse, Splat(kZeroPoint)));
    };
    hn::StoreU(hn::OrderedDemote2To(bytes, hn::OrderedDemote2To(shorts, rounded(0), rounded(1)),
                                    hn::OrderedDemote2To(shorts, rounded(2), rounded(3))),
               bytes, &out[i]);
  }
  return step;
}

void Dequantize(absl::Span<const int32_t> sums, const Dequantization& parts, float step,
                bool accumulate, absl::Span<float> out) {
  const hn::RebindToSigned<Tag> integers;
  const Dequantization by = parts;  // A copy, which the stores below cannot alias.
  for (size_t i = 0; i < sums.size(); i += kLanes) {
    const Floats sum = hn::ConvertTo(
        kTag, hn::Sub(hn::LoadU(integers, &sums[i]), hn::LoadU(integers, &by.offset[i])));
    const Floats value = hn::MulAdd(hn::Mul(sum, Splat(step)), At(by.scale, i), At(by.bias, i));
    hn::StoreU(accumulate ? hn::Add(value, At(out, i)) : value, kTag, &out[i]);
  }
}

void Softmax(absl::Span<float> row, float scale, absl::Span<const float> counts) {
  const size_t rest = row.size() % kLanes;
  const size_t whole = row.size() - rest;
  const Floats tail = hn::LoadNOr(Splat(row[0]), kTag, row.data() + whole, rest);
  Floats peak = tail;
  for (size_t i = 0; i < whole; i += kLanes) peak = hn::Max(peak, At(row, i));
  peak = hn::MaxOfLanes(kTag, peak);

  const Floats gain = Splat(scale * std::numbers::log2e_v<float>);
  const Floats tail_power = hn::Mul(hn::LoadN(kTag, counts.data() + whole, rest),
                                    Exp2(hn::Mul(hn::Sub(tail, peak), gain)));
  Floats sum = tail_power;
  for (size_t i = 0; i < whole; i += kLanes) {
    const Floats power = hn::Mul(At(counts, i), Exp2(hn::Mul(hn::Sub(At(row, i), peak), gain)));
    sum = hn::Add(sum, power);
    hn::StoreU(power, kTag, &row[i]);
  }
  const Floats inverse = hn::Div(Splat(1), hn::SumOfLanes(kTag, sum));
  for (size_t i = 0; i < whole; i += kLanes)
    hn::StoreU(hn::Mul(At(row, i), inverse), kTag, &row[i]);
  hn::StoreN(hn::Mul(tail_power, inverse), kTag, row.data() + whole, rest);
}

void AddScaled(absl::Span<const float> row, float scale, absl::Span<float> sums) {
  const size_t rest = row.size() % kLanes;
  const size_t whole = row.size() - rest;
  for (size_t i = 0; i < whole; i += kLanes) {
    hn::StoreU(hn::MulAdd(At(row, i), Splat(scale), At(sums, i)), kTag, &sums[i]);
  }
  for (size_t i = whole; i < row.size(); ++i) sums[i] += row[i] * scale;
}

void ToBf16(absl::Span<const float> row, absl::Span<uint16_t> out) {
  const hn::Rebind<hwy::bfloat16_t, Tag> halves;
  const hn::Rebind<uint16_t, Tag> bits;
  const size_t rest = row.size() % kLanes;
  const size_t whole = row.size() - rest;
  for (size_t i = 0; i < whole; i += kLanes) {
    hn::StoreU(hn::BitCast(bits, hn::DemoteTo(halves, At(row, i))), bits, &out[i]);
  }
  const Floats tail = hn::LoadN(kTag, row.data() + whole, rest);
  hn::StoreN(hn::BitCast(bits, hn::DemoteTo(halves, tail)), bits, out.data() + whole, rest);
}

}  // namespace
}  // namespace tagbank::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tagbank::kernels {

HWY_EXPORT(LayerNorm);
HWY_EXPORT(Gelu);
HWY_EXPORT(Quantize);
HWY_EXPORT(Dequantize);
HWY_EXPORT(Softmax);
HWY_EXPORT(AddScaled);
HWY_EXPORT(ToBf16);

void LayerNorm(absl::Span<const float> row, absl::Span<const float> gain,
               absl::Span<const float> bias, absl::Span<float> out) {
  HWY_DYNAMIC_DISPATCH(LayerNorm)(row, gain, bias, out);
}

void Gelu(absl::Span<float> row) { HWY_DYNAMIC_DISPATCH(Gelu)(row); }

float Quantize(absl::Span<float> row, absl::Span<uint8_t> out, Range range) {
  return HWY_DYNAMIC_DISPATCH(Quantize)(row, out, range);
}

void Dequantize(absl::Span<const int32_t> sums, const Dequantization& by, float step,
                bool accumulate, absl::Span<float> out) {
  HWY_DYNAMIC_DISPATCH(Dequantize)(sums, by, step, accumulate, out);
}

void Softmax(absl::Span<float> row, float scale, absl::Span<const float> counts) {
  HWY_DYNAMIC_DISPATCH(Softmax)(row, scale, counts);
}

void AddScaled(absl::Span<const float> row, float scale, absl::Span<float> sums) {
  HWY_DYNAMIC_DISPATCH(AddScaled)(row, scale, sums);
}

void ToBf16(absl::Span<const float> row, absl::Span<uint16_t> out) {
  HWY_DYNAMIC_DISPATCH(ToBf16)(row, out);
}

}  // namespace tagbank::kernels
#endif  // HWY_ONCE
