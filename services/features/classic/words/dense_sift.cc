#include "services/features/classic/words/dense_sift.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "services/features/image/decode.h"

namespace tagbank {
namespace {

constexpr float kRoot2 = std::numbers::sqrt2_v<float>;
constexpr float kRoot3 = std::numbers::sqrt3_v<float>;
constexpr ChannelMix kGrey = {.red = 299, .green = 587, .blue = 114, .scale = 0.001F};
constexpr std::array<ChannelMix, 3> kOpponent = {{
    {.red = 1, .green = -1, .blue = 0, .scale = 1 / kRoot2},
    {.red = 1, .green = 1, .blue = -2, .scale = 1 / (kRoot2 * kRoot3)},
    {.red = 1, .green = 1, .blue = 1, .scale = 1 / kRoot3},
}};

// Bounding the area, and not the long side, leaves a panorama some height.
cv::Mat Bounded(const cv::Mat& rgb) {
  const double scale = std::sqrt(kMaxSiftPixels / static_cast<double>(rgb.total()));
  if (scale >= 1) return rgb;
  const auto side = [scale](int size) { return std::max<int>(1, std::lround(size * scale)); };
  return Resize(rgb, {side(rgb.cols), side(rgb.rows)});
}

}  // namespace

DescriptorGrid DenseSift(const cv::Mat& rgb, SiftColour colour) {
  const cv::Mat pixels = Bounded(rgb);
  const int rows = CellCount(pixels.rows) - kSiftSide + 1;
  const int columns = CellCount(pixels.cols) - kSiftSide + 1;
  if (rows < 1 || columns < 1) return {};
  DescriptorGrid grid = {.rows = rows,
                         .columns = columns,
                         .descriptors = ByteRows(rows * columns, DescriptorSize(colour))};
  for (int first = 0; first < DescriptorSize(colour); first += kSiftSize) {
    Eigen::Ref<ByteRows> out = grid.descriptors.middleCols(first, kSiftSize);
    DescribeChannel(pixels, colour == SiftColour::kGrey ? kGrey : kOpponent[first / kSiftSize],
                    out);
  }
  return grid;
}

}  // namespace tagbank
