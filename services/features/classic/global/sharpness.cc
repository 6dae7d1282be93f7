#include "services/features/classic/global/sharpness.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <opencv2/core.hpp>

#include "services/features/classic/global/grey.h"

namespace tagbank {
namespace {

// Near the backbone's input size, so that one small decode serves both.
constexpr int kGreySide = 256;
constexpr int kBlock = 64;
constexpr double kEdgeShare = 0.002;
constexpr double kExponent = 3.6;
// Sobel's response to a step of two grey levels. Rounding alone makes smaller ones.
constexpr int kLeastGradient = 8;
constexpr int kHighlight = 250;
constexpr int kShadow = 15;

// The distance between the row's extrema on either side of `x`, and at least 1.
int EdgeWidth(const uint8_t* row, int x, bool rising) {
  const int sign = rising ? 1 : -1;
  int left = x;
  int right = x;
  while (left > 0 && sign * (row[left] - row[left - 1]) > 0) --left;
  while (right < kGreySide - 1 && sign * (row[right + 1] - row[right]) > 0) ++right;
  return std::max(right - left, 1);
}

// Each width to the power of kExponent.
const std::array<double, kGreySide>& Powers() {
  static const auto powers = [] {
    std::array<double, kGreySide> all;
    for (int width = 0; width < kGreySide; ++width) all[width] = std::pow(width, kExponent);
    return all;
  }();
  return powers;
}

struct Edges {
  int count = 0;
  double powered_widths = 0;
};

Edges FindEdges(const cv::Mat& grey, const cv::Mat& gradient, int threshold, cv::Rect block) {
  const auto& powers = Powers();
  Edges edges;
  for (int y = block.y; y < block.br().y; ++y) {
    const auto* slopes = gradient.ptr<int16_t>(y);
    for (int x = std::max(block.x, 1); x < std::min(block.br().x, kGreySide - 1); ++x) {
      const int slope = std::abs(slopes[x]);
      if (slope > threshold && slope > std::abs(slopes[x - 1]) &&
          slope >= std::abs(slopes[x + 1])) {
        ++edges.count;
        edges.powered_widths += powers[EdgeWidth(grey.ptr(y), x, slopes[x] > 0)];
      }
    }
  }
  return edges;
}

double FerzliKaram(const cv::Mat& grey) {
  cv::Mat gradient;
  cv::Sobel(grey, gradient, CV_16S, 1, 0);
  const int threshold =
      std::max(static_cast<int>(2 * cv::norm(gradient) / kGreySide), kLeastGradient);
  int kept = 0;
  double blur = 0;
  for (int y = 0; y < kGreySide; y += kBlock) {
    for (int x = 0; x < kGreySide; x += kBlock) {
      const cv::Rect block(x, y, kBlock, kBlock);
      const Edges edges = FindEdges(grey, gradient, threshold, block);
      if (edges.count <= kEdgeShare * block.area()) continue;
      double darkest = 0;
      double brightest = 0;
      cv::minMaxLoc(grey(block), &darkest, &brightest);
      const int noticeable_width = brightest - darkest <= 50 ? 5 : 3;
      blur += edges.powered_widths / Powers()[noticeable_width];
      ++kept;
    }
  }
  return kept == 0 ? 0 : kept / std::pow(blur, 1 / kExponent);
}

}  // namespace

std::vector<float> Sharpness(const cv::Mat& rgb) {
  const cv::Mat grey = GreySquare(rgb, kGreySide);
  const double sharpness = FerzliKaram(grey);
  const auto share = [](const cv::Mat& mask) {
    return static_cast<float>(cv::countNonZero(mask)) / (kGreySide * kGreySide);
  };
  return {static_cast<float>(sharpness / (sharpness + 1)),
          static_cast<float>(cv::mean(grey)[0] / 255), share(grey >= kHighlight),
          share(grey <= kShadow)};
}

}  // namespace tagbank
