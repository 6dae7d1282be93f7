#include "services/features/classic/hog/pyramid.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "services/features/classic/pixel_feature.h"
#include "services/features/image/decode.h"

namespace tagbank {
namespace {

cv::Mat Scaled(const cv::Mat& pixels, double scale) {
  static constexpr double kLongestSide = 16 * kClassicSide;
  const auto side = [scale](int size) {
    return static_cast<int>(std::lround(std::min(size * scale, kLongestSide)));
  };
  return Resize(pixels, {side(pixels.cols), side(pixels.rows)});
}

}  // namespace

std::array<HogMap, kHogLevels> HogPyramid(const cv::Mat& rgb) {
  // The smaller levels are not rounded to bytes: that would turn faint gradients, which
  // normalisation then magnifies.
  std::array<cv::Mat, 2> octave;
  Scaled(rgb, static_cast<double>(kClassicSide) / std::min(rgb.rows, rgb.cols))
      .convertTo(octave[0], CV_32F);
  octave[1] = Scaled(octave[0], 1 / std::numbers::sqrt2);
  std::array<HogMap, kHogLevels> levels;
  for (int level = 0; level < kHogLevels; ++level) {
    cv::Mat& pixels = octave[level % 2];
    if (level >= 2) pixels = Scaled(pixels, 0.5);
    levels[level] = Hog(pixels);
  }
  return levels;
}

}  // namespace tagbank
