// Histograms of oriented gradients, in the 31-channel form of Felzenszwalb et al. that the 2010
// release of Object Bank uses.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_HOG_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_HOG_H_

#include <cstddef>
#include <opencv2/core/mat.hpp>
#include <vector>

namespace tagbank {

// Pixels along a cell's side.
inline constexpr int kHogCell = 8;
// 18 signed directions (20 degrees apart, from +x towards +y), 9 unsigned ones, and the gradient
// energy under each of the four normalisations.
inline constexpr int kHogSigned = 18;
inline constexpr int kHogUnsigned = 9;
inline constexpr int kHogChannels = 31;

// A grid of cells: a picture's features, or a filter's weights for them.
struct HogMap {
  int rows = 0;
  int columns = 0;
  std::vector<float> values{};  // By row, then column, then channel.

  const float* At(int row, int column) const { return values.data() + Index(row, column); }
  float* At(int row, int column) { return values.data() + Index(row, column); }
  size_t Index(int row, int column) const {
    return ((static_cast<size_t>(row) * columns) + column) * kHogChannels;
  }

  bool operator==(const HogMap&) const = default;
};

// The features of `rgb` (CV_8UC3, or CV_32FC3 from 0 to 255) at its own size. A side of n pixels
// has round(n / 8) cells, of which the first and last are dropped: so cell (r, c) of the result
// covers the 8x8 pixels from (8 (r + 1), 8 (c + 1)). With a side under 20 pixels, the map is 0x0.
// Directions are from 0 to 0.4, and energies from 0 to 0.85.
HogMap Hog(const cv::Mat& rgb);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_HOG_H_
