#include "services/features/classic/global/fourier.h"

#include <algorithm>
#include <complex>
#include <numbers>

// Vectors are held in arrays, which rules out the targets whose vectors have no fixed size.
#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "services/features/classic/global/fourier.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tagbank::fourier::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, kRunLength>;
using Floats = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int kLanes = hn::MaxLanes(kTag);

// A square of complex numbers, row by row, in aligned memory that it does not own.
struct Square {
  float* real;
  float* imag;
  int side;

  // Exchanging the two parts before and after a transform inverts it.
  Square Exchanged() const { return {.real = imag, .imag = real, .side = side}; }
};

// e^(-2 pi i k / kSide), for the first half turn.
const std::array<std::complex<float>, kSide / 2>& Twiddles() {
  static const auto twiddles = [] {
    std::array<std::complex<float>, kSide / 2> all;
    for (int k = 0; k < kSide / 2; ++k) all[k] = std::polar(1.0, -2 * std::numbers::pi * k / kSide);
    return all;
  }();
  return twiddles;
}

// Writes kLanes vectors as the columns of a block. log2(kLanes) perfect shuffles transpose it.
HWY_INLINE void StoreTransposed(const Floats* vectors, float* block, int stride) {
  Floats rows[kLanes];
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) rows[i] = vectors[i];
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (int round = 1; round < kLanes; round *= 2) {
    Floats mixed[kLanes];
#pragma GCC unroll 8
    for (int i = 0; i < kLanes / 2; ++i) {
      mixed[2 * i] = hn::InterleaveWholeLower(kTag, rows[i], rows[i + (kLanes / 2)]);
      mixed[(2 * i) + 1] = hn::InterleaveWholeUpper(kTag, rows[i], rows[i + (kLanes / 2)]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) rows[i] = mixed[i];
  }
#endif
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) hn::Store(rows[i], kTag, block + (i * stride));
}

// Each row of `out` becomes the transform of that column of `in`. A lane holds a column, so the
// radix-2 butterflies need no shuffles, and a strip of columns stays in the first-level cache.
void TransformColumns(const Square& in, const Square& out) {
  const int side = in.side;
  const auto& twiddles = Twiddles();
  std::array<int, kSide> reversed{};
  for (int i = 1; i < side; ++i) reversed[i] = (reversed[i / 2] / 2) + (i % 2 * side / 2);
  Floats real[kSide];
  Floats imag[kSide];
  for (int column = 0; column < side; column += kLanes) {
    for (int row = 0; row < side; ++row) {
      real[reversed[row]] = hn::Load(kTag, in.real + (row * side) + column);
      imag[reversed[row]] = hn::Load(kTag, in.imag + (row * side) + column);
    }
    for (int half = 1, step = kSide / 2; half < side; half *= 2, step /= 2) {
      for (int k = 0; k < half; ++k) {
        const Floats cos = hn::Set(kTag, twiddles[k * step].real());
        const Floats sin = hn::Set(kTag, twiddles[k * step].imag());
        for (int a = k, b = k + half; a < side; a += 2 * half, b += 2 * half) {
          const Floats turned_real = hn::NegMulAdd(imag[b], sin, hn::Mul(real[b], cos));
          const Floats turned_imag = hn::MulAdd(real[b], sin, hn::Mul(imag[b], cos));
          const Floats kept_real = real[a];
          const Floats kept_imag = imag[a];
          real[a] = hn::Add(kept_real, turned_real);
          imag[a] = hn::Add(kept_imag, turned_imag);
          real[b] = hn::Sub(kept_real, turned_real);
          imag[b] = hn::Sub(kept_imag, turned_imag);
        }
      }
    }
    for (int row = 0; row < side; row += kLanes) {
      StoreTransposed(real + row, out.real + (column * side) + row, side);
      StoreTransposed(imag + row, out.imag + (column * side) + row, side);
    }
  }
}

// The unscaled two-dimensional transform, in place. `spare` has room for kSide^2 complex numbers.
void Transform(const Square& square, float* spare) {
  const Square between{
      .real = spare, .imag = spare + (square.side * square.side), .side = square.side};
  TransformColumns(square, between);
  TransformColumns(between, square);
}

void FilterAndFold(const Square& spectrum, const Filter& filter, const Square& folded) {
  const int side = folded.side;
  std::fill_n(folded.real, side * side, 0.0F);
  std::fill_n(folded.imag, side * side, 0.0F);
  for (const Run& run : filter.runs) {
    const int from = (run.row * kSide) + run.column;
    const int to = ((run.row & (side - 1)) * side) + (run.column & (side - 1));
    for (int i = 0; i < kRunLength; i += kLanes) {
      const Floats real = hn::Load(kTag, spectrum.real + from + i);
      const Floats imag = hn::Load(kTag, spectrum.imag + from + i);
      const Floats gain_real = hn::LoadU(kTag, &run.real[i]);
      const Floats gain_imag = hn::LoadU(kTag, &run.imag[i]);
      const Floats sum_real = hn::MulAdd(real, gain_real, hn::Load(kTag, folded.real + to + i));
      const Floats sum_imag = hn::MulAdd(real, gain_imag, hn::Load(kTag, folded.imag + to + i));
      hn::Store(hn::NegMulAdd(imag, gain_imag, sum_real), kTag, folded.real + to + i);
      hn::Store(hn::MulAdd(imag, gain_real, sum_imag), kTag, folded.imag + to + i);
    }
  }
}

float CellMean(const Square& response, int cell) {
  const int width = response.side / kCells;
  const int corner = ((cell / kCells * response.side) + (cell % kCells)) * width;
  Floats sum = hn::Zero(kTag);
  for (int y = 0; y < width; ++y) {
    for (int x = 0; x < width; x += kLanes) {
      const int at = corner + (y * response.side) + x;
      const Floats real = hn::Load(kTag, response.real + at);
      const Floats imag = hn::Load(kTag, response.imag + at);
      sum = hn::Add(sum, hn::Sqrt(hn::MulAdd(real, real, hn::Mul(imag, imag))));
    }
  }
  return hn::ReduceSum(kTag, sum) / static_cast<float>(width * width);
}

void MeanMagnitudes(absl::Span<const float> image, absl::Span<const Filter> filters,
                    std::vector<float>& means) {
  constexpr int kArea = kSide * kSide;
  // Kept, since faulting in fresh pages would take as long as the transforms.
  thread_local const auto memory = hwy::AllocateAligned<float>(6 * kArea);
  const Square spectrum{.real = &memory[0], .imag = &memory[kArea], .side = kSide};
  float* const spare = &memory[2 * kArea];
  std::ranges::copy(image, spectrum.real);
  std::fill_n(spectrum.imag, kArea, 0.0F);
  Transform(spectrum, spare);
  for (const Filter& filter : filters) {
    const Square response{
        .real = &memory[4 * kArea], .imag = &memory[5 * kArea], .side = filter.samples};
    FilterAndFold(spectrum, filter, response);
    Transform(response.Exchanged(), spare);
    for (int cell = 0; cell < kCells * kCells; ++cell) means.push_back(CellMean(response, cell));
  }
}

}  // namespace
}  // namespace tagbank::fourier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tagbank::fourier {

HWY_EXPORT(MeanMagnitudes);

void MeanMagnitudes(absl::Span<const float> image, absl::Span<const Filter> filters,
                    std::vector<float>& means) {
  HWY_DYNAMIC_DISPATCH(MeanMagnitudes)(image, filters, means);
}

}  // namespace tagbank::fourier
#endif  // HWY_ONCE
