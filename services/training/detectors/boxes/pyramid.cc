#include "services/training/detectors/boxes/pyramid.h"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "common/status.h"
#include "services/features/classic/pixel_feature.h"
#include "services/training/detectors/boxes/detection.h"

namespace tagbank {
namespace {

constexpr int kLevelsPerOctave = 5;
constexpr int kLongestSide = 4 * kClassicSide;
constexpr int kShortestSide = 5 * kHogCell;
// The largest feature, 0.85, becomes 255.
constexpr double kSteps = 300;

int MirrorChannel(int channel) {
  if (channel < kHogSigned) return (kHogSigned + kHogUnsigned - channel) % kHogSigned;
  constexpr int kEnergies = kHogSigned + kHogUnsigned;
  if (channel < kEnergies) return kHogSigned + ((kEnergies - channel) % kHogUnsigned);
  // The two blocks on the right come first, and then those on the left.
  return kEnergies + ((channel - kEnergies + 2) % 4);
}

HogMap Zeros(int rows, int columns) {
  HogMap map = {.rows = rows, .columns = columns};
  map.values.resize(map.Index(rows, 0));
  return map;
}

}  // namespace

Box PyramidLevel::BoxOf(const cv::Rect& cells) const {
  const auto share = [](int cell, int side) {
    return static_cast<float>((cell + 1) * kHogCell) / static_cast<float>(side);
  };
  return Intersection({share(cells.x, pixels.width), share(cells.y, pixels.height),
                       share(cells.br().x, pixels.width), share(cells.br().y, pixels.height)},
                      kWholePicture);
}

HogMap PyramidLevel::Cut(const cv::Rect& cells) const {
  HogMap window = Zeros(cells.height, cells.width);
  const cv::Rect inside = cells & cv::Rect(0, 0, map.columns, map.rows);
  for (int y = inside.y; y < inside.br().y; ++y) {
    std::copy_n(map.At(y, inside.x), inside.width * kHogChannels,
                window.At(y - cells.y, inside.x - cells.x));
  }
  return window;
}

double FirstLevelScale(int width, int height) {
  return std::min(1.0 * kClassicSide / std::min(width, height),
                  1.0 * kLongestSide / std::max(width, height));
}

HogMap Warp(const cv::Mat& rgb, const Box& box, cv::Size cells) {
  // Hog drops a cell on each side.
  const float margin_x = box.width() / cells.width;
  const float margin_y = box.height() / cells.height;
  const cv::Rect wanted(cv::Point(cvFloor((box.left - margin_x) * rgb.cols),
                                  cvFloor((box.top - margin_y) * rgb.rows)),
                        cv::Point(cvCeil((box.right + margin_x) * rgb.cols),
                                  cvCeil((box.bottom + margin_y) * rgb.rows)));
  const cv::Rect inside = wanted & cv::Rect(0, 0, rgb.cols, rgb.rows);
  if (inside.empty()) return Zeros(cells.height, cells.width);
  const cv::Point before = inside.tl() - wanted.tl();
  const cv::Point after = wanted.br() - inside.br();
  cv::Mat crop;
  cv::copyMakeBorder(rgb(inside), crop, before.y, after.y, before.x, after.x, cv::BORDER_REPLICATE);
  return Hog(Resize(crop, (cells + cv::Size(2, 2)) * kHogCell));
}

HogMap Mirror(const HogMap& map) {
  HogMap mirror = Zeros(map.rows, map.columns);
  for (int y = 0; y < map.rows; ++y) {
    for (int x = 0; x < map.columns; ++x) {
      const float* from = map.At(y, map.columns - 1 - x);
      float* to = mirror.At(y, x);
      for (int i = 0; i < kHogChannels; ++i) to[i] = from[MirrorChannel(i)];
    }
  }
  return mirror;
}

std::vector<PyramidStore::PackedLevel> PyramidStore::Build(const cv::Mat& rgb) {
  std::vector<PackedLevel> levels;
  std::vector<cv::Mat> pictures;
  for (int i = 0;; ++i) {
    const double scale =
        FirstLevelScale(rgb.cols, rgb.rows) * std::exp2(-1.0 * i / kLevelsPerOctave);
    const cv::Size size(cvRound(rgb.cols * scale), cvRound(rgb.rows * scale));
    if (std::min(size.width, size.height) < kShortestSide) return levels;
    pictures.push_back(Resize(i < kLevelsPerOctave ? rgb : pictures[i - kLevelsPerOctave], size));
    HogMap map = Hog(pictures.back());
    cv::Mat(map.rows, map.columns * kHogChannels, CV_32F, map.values.data())
        .convertTo(levels.emplace_back(size).values, CV_8U, kSteps);
  }
}

absl::StatusOr<Pyramid> PyramidStore::Get(int image) {
  std::vector<PackedLevel> levels = kept_[image];
  if (levels.empty()) {
    ASSIGN_OR_RETURN(const Picture picture, ReadPicture(images_[image].path, kClassicSide));
    levels = Build(picture.pixels);
    int64_t bytes = 0;
    for (const PackedLevel& level : levels) bytes += static_cast<int64_t>(level.values.total());
    if (room_.fetch_sub(bytes) >= bytes) kept_[image] = levels;
  }
  Pyramid pyramid;
  for (const auto& [pixels, values] : levels) {
    HogMap& map = pyramid.emplace_back(pixels, Zeros(values.rows, values.cols / kHogChannels)).map;
    values.convertTo(cv::Mat(values.size(), CV_32F, map.values.data()), CV_32F, 1 / kSteps);
  }
  return pyramid;
}

}  // namespace tagbank
