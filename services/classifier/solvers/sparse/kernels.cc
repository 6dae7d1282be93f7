#include "services/classifier/solvers/sparse/kernels.h"

#include <algorithm>
#include <cstddef>

// Vectors are held in arrays, which rules out the targets whose vectors have no fixed size.
#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "services/classifier/solvers/sparse/kernels.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tagbank::sparse::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, kPadding>;
using Floats = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);

// Both products go by tiles of kColumns x kOutputs, so that each load serves several sums.
template <int kColumns, int kOutputs>
struct CorrelateTile {
  static HWY_INLINE void Run(const Shape& shape, const float* columns, const float* per_image,
                             float* per_column) {
    const size_t images = shape.images;
    Floats sums[kColumns * kOutputs];
    HWY_UNROLL(16)
    for (Floats& sum : sums) sum = hn::Zero(kTag);
    for (size_t i = 0; i < images; i += kLanes) {
      HWY_UNROLL(16)
      for (int t = 0; t < kColumns * kOutputs; ++t) {
        sums[t] = hn::MulAdd(hn::LoadU(kTag, columns + (t / kOutputs * images) + i),
                             hn::LoadU(kTag, per_image + (t % kOutputs * images) + i), sums[t]);
      }
    }
    HWY_UNROLL(16)
    for (int t = 0; t < kColumns * kOutputs; ++t) {
      per_column[(t / kOutputs * shape.outputs) + (t % kOutputs)] = hn::ReduceSum(kTag, sums[t]);
    }
  }
};

template <int kColumns, int kOutputs>
struct AccumulateTile {
  static HWY_INLINE void Run(const Shape& shape, const float* columns, float* per_image,
                             const float* per_column) {
    const size_t images = shape.images;
    Floats factors[kColumns * kOutputs];
    bool any = false;
    HWY_UNROLL(16)
    for (int t = 0; t < kColumns * kOutputs; ++t) {
      const float factor = per_column[(t / kOutputs * shape.outputs) + (t % kOutputs)];
      any |= factor != 0;
      factors[t] = hn::Set(kTag, factor);
    }
    if (!any) return;
    for (size_t i = 0; i < images; i += kLanes) {
      Floats values[kColumns];
      HWY_UNROLL(4)
      for (int j = 0; j < kColumns; ++j) values[j] = hn::LoadU(kTag, columns + (j * images) + i);
      HWY_UNROLL(4)
      for (int k = 0; k < kOutputs; ++k) {
        Floats sum = hn::LoadU(kTag, per_image + (k * images) + i);
        HWY_UNROLL(4)
        for (int j = 0; j < kColumns; ++j) {
          sum = hn::MulAdd(values[j], factors[(j * kOutputs) + k], sum);
        }
        hn::StoreU(sum, kTag, per_image + (k * images) + i);
      }
    }
  }
};

template <template <int, int> class Tile, int kColumns, typename PerImage, typename PerColumn>
HWY_INLINE void ForOutputs(const Shape& shape, size_t column, const float* columns,
                           PerImage* per_image, PerColumn* per_column) {
  const size_t images = shape.images;
  columns += column * images;
  per_column += column * shape.outputs;
  int k = 0;
  for (; k + 3 <= shape.outputs; k += 3) {
    Tile<kColumns, 3>::Run(shape, columns, per_image + (k * images), per_column + k);
  }
  for (; k < shape.outputs; ++k) {
    Tile<kColumns, 1>::Run(shape, columns, per_image + (k * images), per_column + k);
  }
}

template <template <int, int> class Tile, typename PerImage, typename PerColumn>
HWY_INLINE void ForTiles(const Shape& shape, const float* columns, PerImage* per_image,
                         PerColumn* per_column) {
  int j = 0;
  for (; j + 4 <= shape.columns; j += 4) {
    ForOutputs<Tile, 4>(shape, j, columns, per_image, per_column);
  }
  for (; j < shape.columns; ++j) ForOutputs<Tile, 1>(shape, j, columns, per_image, per_column);
}

void Correlate(const Shape& shape, const float* columns, const float* per_image,
               float* per_column) {
  ForTiles<CorrelateTile>(shape, columns, per_image, per_column);
}

void Accumulate(const Shape& shape, const float* columns, const float* per_column,
                float* per_image) {
  ForTiles<AccumulateTile>(shape, columns, per_image, per_column);
}

Moments SampleColumn(const float* column, absl::Span<const float> kept,
                     absl::Span<const float> roots, float total, float* out) {
  size_t count = 0;
  for (size_t i = 0; i < kept.size(); i += kLanes) {
    const auto mask = hn::Gt(hn::LoadU(kTag, kept.data() + i), hn::Zero(kTag));
    hn::StoreU(hn::Compress(hn::LoadU(kTag, column + i), mask), kTag, out + count);
    count += hn::CountTrue(kTag, mask);
  }
  std::fill(out + count, out + roots.size(), 0.0F);

  Floats sum = hn::Zero(kTag);
  for (size_t i = 0; i < roots.size(); i += kLanes) {
    const Floats root = hn::LoadU(kTag, roots.data() + i);
    sum = hn::MulAdd(hn::Mul(root, root), hn::LoadU(kTag, out + i), sum);
  }
  const float mean = hn::ReduceSum(kTag, sum) / total;
  Floats squares = hn::Zero(kTag);
  for (size_t i = 0; i < roots.size(); i += kLanes) {
    const Floats value = hn::Mul(hn::Sub(hn::LoadU(kTag, out + i), hn::Set(kTag, mean)),
                                 hn::LoadU(kTag, roots.data() + i));
    squares = hn::MulAdd(value, value, squares);
    hn::StoreU(value, kTag, out + i);
  }
  return {.mean = mean, .squares = hn::ReduceSum(kTag, squares)};
}

}  // namespace
}  // namespace tagbank::sparse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tagbank::sparse {

HWY_EXPORT(Correlate);
HWY_EXPORT(Accumulate);
HWY_EXPORT(SampleColumn);

void Correlate(const Shape& shape, const float* columns, const float* per_image,
               float* per_column) {
  HWY_DYNAMIC_DISPATCH(Correlate)(shape, columns, per_image, per_column);
}

void Accumulate(const Shape& shape, const float* columns, const float* per_column,
                float* per_image) {
  HWY_DYNAMIC_DISPATCH(Accumulate)(shape, columns, per_column, per_image);
}

Moments SampleColumn(const float* column, absl::Span<const float> kept,
                     absl::Span<const float> roots, float total, float* out) {
  return HWY_DYNAMIC_DISPATCH(SampleColumn)(column, kept, roots, total, out);
}

}  // namespace tagbank::sparse
#endif  // HWY_ONCE
