// The vector loops under dense_sift.h and word_index.h, dispatched at run time.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_KERNELS_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_KERNELS_H_

#include <hwy/aligned_allocator.h>

#include <Eigen/Core>
#include <cstdint>
#include <opencv2/core/mat.hpp>

#include "absl/types/span.h"

namespace tagbank {

using ByteRows = Eigen::Matrix<uint8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using ByteView = Eigen::Ref<const ByteRows>;

// Pixels between cells, and between descriptors.
inline constexpr int kSiftStep = 6;
// A descriptor is this many cells a side.
inline constexpr int kSiftSide = 4;
inline constexpr int kSiftDirections = 8;
inline constexpr int kSiftSize = kSiftSide * kSiftSide * kSiftDirections;
// The mean gradient, in levels of 255 a pixel, below which descriptors fade to zero.
inline constexpr float kContrastFloor = 2;

// The cells along a side. They are centred on pixels, with the spare ones split between the ends.
constexpr int CellCount(int pixels) { return ((pixels - 1) / kSiftStep) + 1; }

// A channel as a sum of R, G and B. Whole weights make a grey pixel's colour exactly zero.
struct ChannelMix {
  int red;
  int green;
  int blue;
  float scale;
};

// Writes one channel's kSiftSize bytes of every descriptor of `rgb`.
void DescribeChannel(const cv::Mat& rgb, ChannelMix mix, Eigen::Ref<ByteRows>& out);

// Words in the order that the search reads them.
struct WordPanels {
  // Words in a panel, which stays in the first-level cache while descriptors pass by.
  static constexpr int kWords = 64;
  // Bytes that one lane multiplies and sums at a time.
  static constexpr int kQuad = 4;
  // Taken off each value, since the instruction multiplies unsigned bytes by signed ones.
  static constexpr int kOffset = 128;

  hwy::AlignedVector<int8_t> values;    // By panel, quad, word and byte.
  hwy::AlignedVector<int32_t> squares;  // Each word's squared length, before the offset.
};

struct Nearest {
  int32_t word;
  int32_t squared_distance;
};

// Writes an entry of `out` for each row of `descriptors`.
void SearchPanels(const WordPanels& panels, const ByteView& descriptors, absl::Span<Nearest> out);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_KERNELS_H_
