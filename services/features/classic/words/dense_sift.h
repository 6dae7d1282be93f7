// SIFT descriptors on a regular grid.
//
// A cell is the mean gradient magnitude in each of 8 directions, shared linearly between
// neighbouring directions and neighbouring cells. A descriptor is 4x4 cells under a flat window.
// Cells lie as far apart as descriptors do, so each is computed once and serves 16 of them.
//
// With h a descriptor's 128 values and c = sum(h) / 16 its contrast, a channel's bytes are
//
//   min(255, round(512 sqrt(h / sum(h)) min(1, c / kContrastFloor))).
//
// The root (RootSIFT, Arandjelovic and Zisserman) takes the place of Lowe's clipping. The last
// factor fades out flat areas and colourless channels, which would otherwise be amplified noise.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_DENSE_SIFT_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_DENSE_SIFT_H_

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <string_view>

#include "services/features/classic/words/kernels.h"

namespace tagbank {

// A picture with more pixels is shrunk to this many, keeping its shape.
inline constexpr int kMaxSiftPixels = 500 * 375;

enum class SiftColour : uint8_t {
  kGrey,      // 0.299 R + 0.587 G + 0.114 B
  kOpponent,  // (R - G) / sqrt(2), (R + G - 2 B) / sqrt(6), (R + G + B) / sqrt(3)
};

// Of the feature "sift" or "opponent-sift".
constexpr SiftColour ColourOf(std::string_view feature) {
  return feature == "sift" ? SiftColour::kGrey : SiftColour::kOpponent;
}

constexpr int DescriptorSize(SiftColour colour) {
  return (colour == SiftColour::kGrey ? 1 : 3) * kSiftSize;
}

struct DescriptorGrid {
  int rows = 0;
  int columns = 0;
  // A row for each place, in reading order; in it channel, cell row, cell column and direction.
  ByteRows descriptors{};
};

// `rgb` is CV_8UC3. The grid is empty if a side is under 19 pixels.
DescriptorGrid DenseSift(const cv::Mat& rgb, SiftColour colour);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_DENSE_SIFT_H_
