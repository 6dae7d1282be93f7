// The inner loops of HOG and of the filter bank, in SIMD that is chosen at run time.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_KERNELS_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_KERNELS_H_

#include <hwy/aligned_allocator.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace tagbank::hog_kernels {

// The most 32-bit values that a kernel takes in one step.
inline constexpr int kMaxLanes = 16;

// The gradient of each pixel of `row` but the first and the last: its length, and the nearest of
// the 18 directions, in the colour where it is longest. The rows are RGB, of equal lengths. Pixel
// x goes to element x - 1. There must be at least kMaxLanes of them.
void Gradients(absl::Span<const float> above, absl::Span<const float> row,
               absl::Span<const float> below, absl::Span<float> lengths,
               absl::Span<int32_t> directions);

// A cell's 31 channels and a zero, which one instruction multiplies four at a time.
inline constexpr int kCellBytes = 32;
inline constexpr int kQuad = 4;
// The most windows that are scored in one step.
inline constexpr int kTile = 12;

// A HOG map in bytes. Each row has kTile cells of zeros before and after it.
struct ByteMap {
  int rows = 0;
  int columns = 0;
  std::vector<uint8_t> bytes{};

  size_t Index(int row, int column) const {
    return ((static_cast<size_t>(row) * (columns + (2 * kTile))) + column + kTile) * kCellBytes;
  }
};

// kMaxLanes filters of one shape, a lane each.
struct FilterBlock {
  int rows = 0;
  int columns = 0;
  // By row, column, group of four channels, lane, and then channel within the group.
  hwy::AlignedVector<int8_t> weights{};

  size_t Index(int row, int column, int channel, int lane) const {
    const size_t quad = ((((row * columns) + column) * kCellBytes) + channel) / kQuad;
    return (((quad * kMaxLanes) + lane) * kQuad) + (channel % kQuad);
  }
};

using PerLane = std::array<int32_t, kMaxLanes>;

// The windows whose first cell, along one axis, is from `begin` up to, but without, `end`. They may
// lie outside the map, where all is zero.
struct Band {
  PerLane begin;
  PerLane end;
};
// The whole axis, its two halves and its four quarters: so band `parts - 1 + i` is part i.
using Bands = std::array<Band, 7>;

// Each filter's highest dot product in the 21 cells of the pyramid. The sums are exact on every
// CPU, as long as they fit 32 bits.
void PoolResponses(const ByteMap& map, const FilterBlock& block, const Bands& rows,
                   const Bands& columns, absl::Span<PerLane> maxima);

}  // namespace tagbank::hog_kernels

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_KERNELS_H_
