#include "services/features/classic/hog/pyramid.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "services/features/classic/pixel_feature.h"
#include "services/features/image/decode.h"

namespace tagbank {
namespace {

cv::Size ScaledSize(const cv::Mat& pixels, double scale) {
  static constexpr double kLongestSide = 16 * kClassicSide;
  const auto side = [scale](int size) {
    return static_cast<int>(std::lround(std::min(size * scale, kLongestSide)));
  };
  return {side(pixels.cols), side(pixels.rows)};
}

// Area averaging along one axis, to no less than half its length: pixel `index` of `to` is the
// weighted sum of three neighbours among the `from`.
struct Taps {
  Taps(int index, int from, int to) : first(std::min(index * from / to, from - 3)) {
    for (int i = 0; i < 3; ++i) {
      const int overlap = std::min((first + i + 1) * to, (index + 1) * from) -
                          std::max((first + i) * to, index * from);
      weights[i] = static_cast<float>(std::max(overlap, 0)) / static_cast<float>(from);
    }
  }

  int first;
  std::array<float, 3> weights{};
};

// OpenCV's area averaging leaves out overlaps of under a thousandth of a pixel. In a long picture
// that draws faint lines across flat areas, which HOG's normalisation turns into edges.
cv::Mat Shrunk(const cv::Mat& pixels, double scale) {
  cv::Mat3f out(ScaledSize(pixels, scale));
  std::vector<Taps> columns;
  columns.reserve(out.cols);
  for (int x = 0; x < out.cols; ++x) columns.emplace_back(x, pixels.cols, out.cols);
  const auto row = [&](int y) { return Vector::Map(pixels.ptr<float>(y), 3 * pixels.cols); };
  Vector line;
  for (int y = 0; y < out.rows; ++y) {
    const auto [top, down] = Taps(y, pixels.rows, out.rows);
    line = (down[0] * row(top)) + (down[1] * row(top + 1)) + (down[2] * row(top + 2));
    for (int x = 0; x < out.cols; ++x) {
      const auto& [left, across] = columns[x];
      Eigen::Vector3f::Map(out(y, x).val) =
          Eigen::Matrix3f::Map(&line[3 * left]) * Eigen::Vector3f::Map(across.data());
    }
  }
  return out;
}

}  // namespace

std::array<HogMap, kHogLevels> HogPyramid(const cv::Mat& rgb) {
  // The smaller levels are not rounded to bytes: that would turn faint gradients, which
  // normalisation then magnifies.
  std::array<cv::Mat, 2> octave;
  const double scale = static_cast<double>(kClassicSide) / std::min(rgb.rows, rgb.cols);
  Resize(rgb, ScaledSize(rgb, scale)).convertTo(octave[0], CV_32F);
  octave[1] = Shrunk(octave[0], 1 / std::numbers::sqrt2);
  std::array<HogMap, kHogLevels> levels;
  for (int level = 0; level < kHogLevels; ++level) {
    cv::Mat& pixels = octave[level % 2];
    if (level >= 2) pixels = Shrunk(pixels, 0.5);
    levels[level] = Hog(pixels);
  }
  return levels;
}

}  // namespace tagbank
