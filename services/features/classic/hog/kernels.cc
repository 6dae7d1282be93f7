#include "services/features/classic/hog/kernels.h"

#include <algorithm>
#include <cstring>
#include <limits>

// Vectors are held in arrays, which rules out the targets whose vectors have no fixed size. The
// other x86 targets that are left out add nothing that is used here.
#define HWY_DISABLED_TARGETS \
  (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "services/features/classic/hog/kernels.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tagbank::hog_kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kMaxLanes> kFloats;
constexpr hn::CappedTag<int32_t, kMaxLanes> kInts;
constexpr hn::CappedTag<uint8_t, kMaxLanes * kQuad> kBytes;
constexpr hn::CappedTag<int8_t, kMaxLanes * kQuad> kSignedBytes;
using Floats = hn::Vec<decltype(kFloats)>;
using Ints = hn::Vec<decltype(kInts)>;
constexpr int kLanes = hn::MaxLanes(kInts);
constexpr int32_t kLowest = std::numeric_limits<int32_t>::min();

// The RGB differences of the pixels at `to` and at `from`.
HWY_INLINE void Differences(const float* to, const float* from, Floats (&out)[3]) {
  Floats other[3];
  hn::LoadInterleaved3(kFloats, to, out[0], out[1], out[2]);
  hn::LoadInterleaved3(kFloats, from, other[0], other[1], other[2]);
  HWY_UNROLL(3)
  for (int colour = 0; colour < 3; ++colour) out[colour] = hn::Sub(out[colour], other[colour]);
}

// An upright gradient is as near to 80 degrees as to 100. As in the release, the first one wins.
HWY_INLINE Ints NearestDirection(Floats dx, Floats dy) {
  constexpr int kAxes = 9;
  constexpr float kCos[kAxes] = {1,          0.939693F, 0.766044F,  0.5F,      0.173648F,
                                 -0.173648F, -0.5F,     -0.766044F, -0.939693F};
  constexpr float kSin[kAxes] = {0,         0.342020F, 0.642788F, 0.866025F, 0.984808F,
                                 0.984808F, 0.866025F, 0.642788F, 0.342020F};
  Floats best = dx;
  Floats axis = hn::Zero(kFloats);
  HWY_UNROLL(8)
  for (int i = 1; i < kAxes; ++i) {
    const Floats along =
        hn::MulAdd(dx, hn::Set(kFloats, kCos[i]), hn::Mul(dy, hn::Set(kFloats, kSin[i])));
    const auto nearer = hn::Gt(hn::Abs(along), hn::Abs(best));
    best = hn::IfThenElse(nearer, along, best);
    axis = hn::IfThenElse(nearer, hn::Set(kFloats, i), axis);
  }
  const Floats turn = hn::IfThenElseZero(hn::Lt(best, hn::Zero(kFloats)), hn::Set(kFloats, kAxes));
  return hn::ConvertTo(kInts, hn::Add(axis, turn));
}

void Gradients(absl::Span<const float> above, absl::Span<const float> row,
               absl::Span<const float> below, absl::Span<float> lengths,
               absl::Span<int32_t> directions) {
  const int count = static_cast<int>(row.size() / 3) - 2;
  for (int next = 0; next < count; next += kLanes) {
    const int x = std::min(next, count - kLanes);  // The last step overlaps the one before.
    Floats across[3];
    Floats down[3];
    Differences(&row[3 * (x + 2)], &row[3 * x], across);
    Differences(&below[3 * (x + 1)], &above[3 * (x + 1)], down);
    Floats dx = hn::Zero(kFloats);
    Floats dy = dx;
    Floats longest = dx;
    HWY_UNROLL(3)
    for (int colour = 0; colour < 3; ++colour) {
      const Floats square =
          hn::MulAdd(across[colour], across[colour], hn::Mul(down[colour], down[colour]));
      const auto longer = hn::Gt(square, longest);
      dx = hn::IfThenElse(longer, across[colour], dx);
      dy = hn::IfThenElse(longer, down[colour], dy);
      longest = hn::Max(square, longest);
    }
    hn::StoreU(hn::Sqrt(longest), kFloats, &lengths[x]);
    hn::StoreU(NearestDirection(dx, dy), kInts, &directions[x]);
  }
}

// Adds kTaps neighbouring cells of the filters to the sums of kWindows neighbouring windows. With
// two taps, each load from the map serves two windows, and so the loads keep up with the products.
template <int kWindows, int kTaps>
HWY_INLINE void AddTaps(const uint8_t* cells, const int8_t* weights, Ints (&sums)[kWindows]) {
  HWY_UNROLL(1)
  for (int channel = 0; channel < kCellBytes; channel += kQuad) {
    hn::Vec<decltype(kSignedBytes)> taps[kTaps];
    HWY_UNROLL(2)
    for (int tap = 0; tap < kTaps; ++tap) {
      taps[tap] = hn::Load(kSignedBytes, weights + (((tap * kCellBytes) + channel) * kMaxLanes));
    }
    HWY_UNROLL(16)
    for (int cell = 0; cell < kWindows + kTaps - 1; ++cell) {
      int32_t quad = 0;
      std::memcpy(&quad, cells + (cell * kCellBytes) + channel, kQuad);
      const auto values = hn::BitCast(kBytes, hn::Set(kInts, quad));
      HWY_UNROLL(2)
      for (int tap = 0; tap < kTaps; ++tap) {
        if (const int window = cell - tap; window >= 0 && window < kWindows) {
          sums[window] = hn::SumOfMulQuadAccumulate(kInts, values, taps[tap], sums[window]);
        }
      }
    }
  }
}

// Scores kWindows windows from (y, x) with the filters from `lane`. Taps that meet nothing but
// padding are skipped.
template <int kWindows>
HWY_NOINLINE void ScoreTile(const ByteMap& map, const FilterBlock& block, int lane, int y, int x,
                            int32_t* out) {
  Ints sums[kWindows];
  HWY_UNROLL(16)
  for (Ints& sum : sums) sum = hn::Zero(kInts);
  const int first = std::max(0, 1 - kWindows - x);
  const int end = std::min(block.columns, map.columns - x);
  const int end_row = first < end ? std::min(block.rows, map.rows - y) : 0;
  for (int row = std::max(0, -y); row < end_row; ++row) {
    const uint8_t* cells = &map.bytes[map.Index(y + row, x + first)];
    const int8_t* weights = &block.weights[block.Index(row, first, 0, lane)];
    for (int pair = 0; pair < (end - first) / 2; ++pair) {
      AddTaps<kWindows, 2>(cells, weights, sums);
      cells += 2 * kCellBytes;
      weights += 2 * kCellBytes * kMaxLanes;
    }
    if ((end - first) % 2 != 0) AddTaps<kWindows, 1>(cells, weights, sums);
  }
  HWY_UNROLL(16)
  for (int i = 0; i < kWindows; ++i) hn::StoreU(sums[i], kInts, out + (i * kLanes));
}

// Scores `count` windows from (y, x), and up to a tile's worth more.
void ScoreRow(const ByteMap& map, const FilterBlock& block, int lane, int y, int x, int count,
              int32_t* out) {
  constexpr int kShortTile = 8;  // With fewer sums, each product would wait for the one before.
  for (int done = 0; done < count;) {
    const int left = count - done;
    if (left <= kShortTile || (left > kTile && left <= 2 * kShortTile)) {
      ScoreTile<kShortTile>(map, block, lane, y, x + done, out + (done * kLanes));
      done += kShortTile;
    } else {
      ScoreTile<kTile>(map, block, lane, y, x + done, out + (done * kLanes));
      done += kTile;
    }
  }
}

// One vector's share of a band, and the positions that any of its lanes covers.
struct BandLanes {
  BandLanes(const Band& band, int lane)
      : begin(hn::LoadU(kInts, &band.begin[lane])),
        end(hn::LoadU(kInts, &band.end[lane])),
        first(hn::ReduceMin(kInts, begin)),
        last(hn::ReduceMax(kInts, end) - 1) {}

  // The larger of the two in the lanes that cover `position`; `best` in the others.
  Ints Raise(Ints best, Ints value, int position) const {
    const Ints at = hn::Set(kInts, position);
    const auto inside = hn::AndNot(hn::Lt(at, begin), hn::Lt(at, end));
    return hn::IfThenElse(inside, hn::Max(best, value), best);
  }

  Ints begin;
  Ints end;
  int first;
  int last;
};

void PoolResponses(const ByteMap& map, const FilterBlock& block, const Bands& rows,
                   const Bands& columns, absl::Span<PerLane> maxima) {
  for (PerLane& cell : maxima) cell.fill(kLowest);
  for (int lane = 0; lane < kMaxLanes; lane += kLanes) {
    const BandLanes height(rows[0], lane);
    const BandLanes width(columns[0], lane);
    const int count = width.last - width.first + 1;
    hwy::AlignedVector<int32_t> scores((count + kTile) * kLanes);
    for (int y = height.first; y <= height.last; ++y) {
      ScoreRow(map, block, lane, y, width.first, count, scores.data());
      for (int side = 1, first_cell = 0; side <= 4; first_cell += side * side, side *= 2) {
        for (int j = 0; j < side; ++j) {
          const BandLanes across(columns[side - 1 + j], lane);
          Ints best = hn::Set(kInts, kLowest);
          for (int x = across.first; x <= across.last; ++x) {
            best = across.Raise(best, hn::Load(kInts, &scores[(x - width.first) * kLanes]), x);
          }
          for (int i = 0; i < side; ++i) {
            int32_t* cell = &maxima[first_cell + (i * side) + j][lane];
            const BandLanes down(rows[side - 1 + i], lane);
            hn::StoreU(down.Raise(hn::LoadU(kInts, cell), best, y), kInts, cell);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace tagbank::hog_kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tagbank::hog_kernels {

HWY_EXPORT(Gradients);
HWY_EXPORT(PoolResponses);

void Gradients(absl::Span<const float> above, absl::Span<const float> row,
               absl::Span<const float> below, absl::Span<float> lengths,
               absl::Span<int32_t> directions) {
  HWY_DYNAMIC_DISPATCH(Gradients)(above, row, below, lengths, directions);
}

void PoolResponses(const ByteMap& map, const FilterBlock& block, const Bands& rows,
                   const Bands& columns, absl::Span<PerLane> maxima) {
  HWY_DYNAMIC_DISPATCH(PoolResponses)(map, block, rows, columns, maxima);
}

}  // namespace tagbank::hog_kernels
#endif  // HWY_ONCE
