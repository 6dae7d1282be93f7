#include "services/features/classic/stuff/cells.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/feature_layout.h"
#include "services/features/image/decode.h"

namespace tagbank {
namespace {

using Plane = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr int kSide = 16 * kGridSide;
constexpr int kCuesPerPart = 8;

// The mean of each cell in one row of cells.
template <typename Values>
Eigen::Array<float, kGridSide, 1> CellMeans(const Values& strip) {
  const Eigen::Index step = strip.rows();
  Eigen::Array<float, 1, Eigen::Dynamic, Eigen::RowMajor, 1, kSide> sums = strip.row(0);
  for (Eigen::Index y = 1; y < step; ++y) sums += strip.row(y);
  return sums.reshaped(step, kGridSide).colwise().sum() / static_cast<float>(step * step);
}

Plane Halve(const Plane& plane) {
  Plane half(plane.rows() / 2, plane.cols() / 2);
  for (Eigen::Index y = 0; y < half.rows(); ++y) {
    for (Eigen::Index x = 0; x < half.cols(); ++x) {
      half(y, x) = plane.block<2, 2>(2 * y, 2 * x).sum() / 4;
    }
  }
  return half;
}

// Brightness, red against green, and yellow against blue.
std::array<Plane, 3> OpponentPlanes(const cv::Mat& rgb) {
  const cv::Mat square = Resize(rgb, {kSide, kSide});
  std::array<Plane, 3> planes;
  for (Plane& plane : planes) plane.resize(kSide, kSide);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const auto& pixel = square.at<cv::Vec3b>(y, x);
      planes[0](y, x) = static_cast<float>(pixel[0] + pixel[1] + pixel[2]) * (1.0F / 765);
      planes[1](y, x) = static_cast<float>(pixel[0] - pixel[1]) * (1.0F / 255);
      planes[2](y, x) = static_cast<float>(pixel[0] + pixel[1] - (2 * pixel[2])) * (1.0F / 510);
    }
  }
  return planes;
}

void DescribeColour(const std::array<Plane, 3>& planes, Eigen::Ref<Matrix> cues) {
  const Plane light = Halve(Halve(planes[0]));
  // Shade changes colour little once that is divided by the brightness.
  const Plane red = Halve(Halve(planes[1])) / (light + 0.1F);
  const Plane yellow = Halve(Halve(planes[2])) / (light + 0.1F);
  const Plane saturation = (red.square() + yellow.square()).sqrt();
  int column = 0;
  for (const Plane* plane : {&light, &red, &yellow, &saturation}) {
    for (int cell = 0; cell < cues.rows(); ++cell) {
      const auto values = plane->block<4, 4>(cell / kGridSide * 4, cell % kGridSide * 4);
      const float mean = values.mean();
      cues(cell, column) = mean;
      cues(cell, column + 1) = std::log(std::sqrt((values - mean).square().mean()) + 0.01F);
    }
    column += 2;
  }
}

// Directions enter as cosines and sines of twice and four times the gradient's angle. These are
// ratios of its components, so no angle is computed.
void DescribeTexture(const Plane& light, Eigen::Ref<Matrix> cues) {
  const Eigen::Index side = light.rows();
  const Eigen::Index step = side / kGridSide;
  Plane padded(side + 2, side + 2);
  padded.block(1, 1, side, side) = light;
  padded.block(0, 1, 1, side) = light.topRows(1);
  padded.block(side + 1, 1, 1, side) = light.bottomRows(1);
  padded.col(0) = padded.col(1);
  padded.col(side + 1) = padded.col(side);

  // A row of cells at a time, which stays in the cache.
  for (int row = 0; row < kGridSide; ++row) {
    const auto shifted = [&](int down, int right) {
      return padded.block((row * step) + 1 + down, 1 + right, step, side);
    };
    const Plane dx = shifted(0, 1) - shifted(0, -1);
    const Plane dy = shifted(1, 0) - shifted(-1, 0);
    // The floor is about one grey level, so that noise in a flat area has no direction.
    const Plane energy = dx.square() + dy.square() + 1e-5F;
    const Plane strength = energy.sqrt();
    const Plane cosine = (dx.square() - dy.square()) / energy;
    const Plane sine = 2 * dx * dy / energy;
    const auto mean = CellMeans(strength);

    auto out = cues.middleRows(row * kGridSide, kGridSide).array();
    out.col(0) = mean.log();
    out.col(1) = CellMeans(strength.log()) - mean.log();
    out.col(2) = CellMeans((shifted(0, 1) + shifted(0, -1) - 2 * shifted(0, 0)).abs()) / mean;
    out.col(3) = CellMeans((shifted(1, 0) + shifted(-1, 0) - 2 * shifted(0, 0)).abs()) / mean;
    out.col(4) = CellMeans(strength * cosine) / mean;
    out.col(5) = CellMeans(strength * sine).abs() / mean;
    out.col(6) = CellMeans(strength * (cosine.square() - sine.square())) / mean;
    out.col(7) = CellMeans(cosine);
  }
}

// Each cell's mean over the cells within `reach` along one axis, whose neighbours are `stride`
// rows apart.
Matrix MeansAlong(const Matrix& cues, int stride, int reach) {
  Matrix means = Matrix::Zero(cues.rows(), cues.cols());
  for (int cell = 0; cell < cues.rows(); ++cell) {
    const int at = cell / stride % kGridSide;
    const int first = std::max(-reach, -at);
    const int last = std::min(reach, kGridSide - 1 - at);
    for (int i = first; i <= last; ++i) means.row(cell) += cues.row(cell + (i * stride));
    means.row(cell) /= static_cast<float>(last - first + 1);
  }
  return means;
}

}  // namespace

Matrix DescribeCells(const cv::Mat& rgb) {
  const std::array<Plane, 3> planes = OpponentPlanes(rgb);
  const Plane half = Halve(planes[0]);
  Matrix cues(kPatches, kCellCues);
  DescribeColour(planes, cues.leftCols(kCuesPerPart));
  DescribeTexture(planes[0], cues.middleCols(kCuesPerPart, kCuesPerPart));
  DescribeTexture(half, cues.middleCols(2 * kCuesPerPart, kCuesPerPart));
  DescribeTexture(Halve(half), cues.rightCols(kCuesPerPart));

  Matrix cells(cues.rows(), kCellValues);
  int column = 0;
  for (const int reach : {0, 1, 3, kGridSide}) {
    cells.middleCols(column, kCellCues) = MeansAlong(MeansAlong(cues, 1, reach), kGridSide, reach);
    column += kCellCues;
  }
  const auto from_centre = [](int at) { return (2.0F * at / (kGridSide - 1)) - 1; };
  for (int cell = 0; cell < cells.rows(); ++cell) {
    cells(cell, column) = from_centre(cell / kGridSide);
    cells(cell, column + 1) = std::abs(from_centre(cell % kGridSide));
  }
  return cells;
}

}  // namespace tagbank
