// Object Bank's steps, written as plainly as they are stated, for the fast code to be held against.
#ifndef TAGBANK_TESTS_SERVICES_FEATURES_CLASSIC_HOG_PLAIN_HOG_H_
#define TAGBANK_TESTS_SERVICES_FEATURES_CLASSIC_HOG_PLAIN_HOG_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "services/features/classic/hog/detector.h"
#include "services/features/classic/hog/hog.h"

namespace tagbank::plain {

using Bins = std::array<double, kHogSigned>;

inline std::vector<std::vector<Bins>> Histograms(const cv::Mat3f& rgb) {
  const int rows = static_cast<int>(std::lround(rgb.rows / 8.0));
  const int columns = static_cast<int>(std::lround(rgb.cols / 8.0));
  std::vector cells(rows, std::vector<Bins>(columns));
  for (int y = 1; y < (8 * rows) - 1; ++y) {
    for (int x = 1; x < (8 * columns) - 1; ++x) {
      const int i = std::min(y, rgb.rows - 2);
      const int j = std::min(x, rgb.cols - 2);
      double length = 0;
      double angle = 0;
      for (int k = 0; k < 3; ++k) {
        const double dx = (rgb(i, j + 1)[k] - rgb(i, j - 1)[k]) / 255.0;
        const double dy = (rgb(i + 1, j)[k] - rgb(i - 1, j)[k]) / 255.0;
        if (std::hypot(dx, dy) <= length) continue;
        length = std::hypot(dx, dy);
        angle = std::atan2(dy, dx);
      }
      const auto bin = (std::lround(angle * 9 / std::numbers::pi) + 18) % 18;
      for (int r = 0; r < rows; ++r) {
        for (int c = 0; c < columns; ++c) {
          cells[r][c][bin] += length * std::max(0.0, 1 - (std::abs(y - (8 * r) - 3.5) / 8)) *
                              std::max(0.0, 1 - (std::abs(x - (8 * c) - 3.5) / 8));
        }
      }
    }
  }
  return cells;
}

inline HogMap Hog(const cv::Mat3f& rgb) {
  const auto cells = Histograms(rgb);
  const auto energy = [&](int r, int c) {
    double sum = 0;
    for (int k = 0; k < 9; ++k) sum += std::pow(cells[r][c][k] + cells[r][c][k + 9], 2);
    return sum;
  };
  HogMap map{.rows = static_cast<int>(cells.size()) - 2,
             .columns = static_cast<int>(cells[0].size()) - 2};
  for (int r = 1; r <= map.rows; ++r) {
    for (int c = 1; c <= map.columns; ++c) {
      const Bins& bins = cells[r][c];
      std::array<double, kHogChannels> out{};
      for (int block = 0; block < 4; ++block) {
        const int r2 = block % 2 == 0 ? r + 1 : r - 1;
        const int c2 = block < 2 ? c + 1 : c - 1;
        const double norm =
            std::sqrt(energy(r, c) + energy(r2, c) + energy(r, c2) + energy(r2, c2) + 1e-4);
        for (int k = 0; k < 18; ++k) {
          out[k] += std::min(bins[k] / norm, 0.2) / 2;
          out[27 + block] += std::min(bins[k] / norm, 0.2) * 0.2357;
          if (k < 9) out[18 + k] += std::min((bins[k] + bins[k + 9]) / norm, 0.2) / 2;
        }
      }
      map.values.insert(map.values.end(), out.begin(), out.end());
    }
  }
  return map;
}

// The score of the window whose first cell is (row, column).
inline double Score(const HogMap& map, const RootFilter& filter, int row, int column) {
  double sum = filter.offset;
  for (int r = std::max(row, 0); r < std::min(row + filter.weights.rows, map.rows); ++r) {
    for (int c = std::max(column, 0); c < std::min(column + filter.weights.columns, map.columns);
         ++c) {
      for (int k = 0; k < kHogChannels; ++k) {
        sum += map.At(r, c)[k] * filter.weights.At(r - row, c - column)[k];
      }
    }
  }
  return sum;
}

// One object's values, in fp32.
inline std::vector<float> BankValues(absl::Span<const HogMap> levels, const HogDetector& detector) {
  const std::array filters = {detector.components.front(), detector.components.back()};
  const auto padding = [&](int HogMap::* side) {
    const int longest = std::max(filters[0].weights.*side, filters[1].weights.*side);
    return static_cast<int>(std::ceil((longest / 2.0) + 1));
  };
  std::vector<float> values;
  for (const HogMap& level : levels) {
    for (const RootFilter& filter : filters) {
      const Matrix map =
          FilterResponse(level, filter, padding(&HogMap::rows), padding(&HogMap::columns));
      for (const int side : {1, 2, 4}) {
        const auto height = map.rows() / side;
        const auto width = map.cols() / side;
        for (int i = 0; i < side * side; ++i) {
          values.push_back(
              map.block(i / side * height, i % side * width, height, width).maxCoeff());
        }
      }
    }
  }
  return values;
}

}  // namespace tagbank::plain

#endif  // TAGBANK_TESTS_SERVICES_FEATURES_CLASSIC_HOG_PLAIN_HOG_H_
