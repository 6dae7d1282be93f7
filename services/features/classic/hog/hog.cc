#include "services/features/classic/hog/hog.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/log/check.h"
#include "common/matrix.h"
#include "services/features/classic/hog/kernels.h"

namespace tagbank {
namespace {

using Signed = Eigen::Array<float, kHogSigned, 1>;
using Unsigned = Eigen::Array<float, kHogUnsigned, 1>;

int CellCount(int pixels) { return (pixels + (kHogCell / 2)) / kHogCell; }

// A pixel lies between the centres of cells `before` and `before` + 1, `share` of the way along.
// The cells are counted from a spare one outside the picture.
struct Between {
  explicit Between(int pixel)
      : before((pixel + (kHogCell / 2)) / kHogCell),
        share((static_cast<float>((pixel + (kHogCell / 2)) % kHogCell) + 0.5F) / kHogCell) {}

  int before;
  float share;
};

// Each cell's sums of gradient lengths by direction, with a ring of spare cells around them. The
// bilinear spread is done along each row of pixels first, and then for that row as a whole.
Matrix Histograms(const cv::Mat& pixels, int rows, int columns) {
  Matrix histograms = Matrix::Zero(rows + 2, (columns + 2) * kHogSigned);
  Eigen::RowVectorXf line(histograms.cols());
  std::vector<float> lengths(pixels.cols);
  std::vector<int32_t> directions(pixels.cols);
  const auto row = [&](int y) {
    return absl::MakeConstSpan(pixels.ptr<float>(y), 3 * pixels.cols);
  };
  // Where the cells reach past the picture, the release repeats the last gradient.
  for (int y = 1; y < (rows * kHogCell) - 1; ++y) {
    const int from_y = std::min(y, pixels.rows - 2);
    hog_kernels::Gradients(row(from_y - 1), row(from_y), row(from_y + 1), absl::MakeSpan(lengths),
                           absl::MakeSpan(directions));
    line.setZero();
    for (int x = 1; x < (columns * kHogCell) - 1; ++x) {
      const int from_x = std::min(x, pixels.cols - 2);
      const Between across(x);
      const int bin = (across.before * kHogSigned) + directions[from_x - 1];
      const float length = lengths[from_x - 1];
      line[bin] += (1 - across.share) * length;
      line[bin + kHogSigned] += across.share * length;
    }
    const Between down(y);
    histograms.row(down.before) += ((1 - down.share) / 255) * line;
    histograms.row(down.before + 1) += (down.share / 255) * line;
  }
  return histograms;
}

Unsigned Fold(const Signed& bins) { return bins.head<kHogUnsigned>() + bins.tail<kHogUnsigned>(); }

void Normalise(const Signed& bins, const std::array<float, 4>& factors, float* out) {
  constexpr float kClip = 0.2F;
  constexpr float kEnergyWeight = 0.2357F;  // 1 / sqrt(18).
  const Unsigned folded = Fold(bins);
  Signed signed_sum = Signed::Zero();
  Unsigned unsigned_sum = Unsigned::Zero();
  float* energy = out + kHogSigned + kHogUnsigned;
  for (const float factor : factors) {
    const Signed clipped = (bins * factor).min(kClip);
    signed_sum += clipped;
    unsigned_sum += (folded * factor).min(kClip);
    *energy++ = kEnergyWeight * clipped.sum();
  }
  Signed::Map(out) = signed_sum / 2;
  Unsigned::Map(out + kHogSigned) = unsigned_sum / 2;
}

}  // namespace

HogMap Hog(const cv::Mat& rgb) {
  const int rows = CellCount(rgb.rows);
  const int columns = CellCount(rgb.cols);
  if (rows < 3 || columns < 3) return {};
  CHECK_EQ(rgb.channels(), 3);
  const Matrix histograms =
      Histograms(rgb.depth() == CV_32F ? rgb : cv::Mat(cv::Mat3f(rgb)), rows, columns);
  const auto bins = [&](int row, int column) -> Signed {
    return Signed::Map(&histograms(row + 1, (column + 1) * kHogSigned));
  };

  Matrix energy(rows, columns);
  for (int r = 0; r < rows; ++r) {
    for (int c = 0; c < columns; ++c) energy(r, c) = Fold(bins(r, c)).square().sum();
  }
  // For the 2x2 block whose first cell is (r, c).
  Matrix factor(rows - 1, columns - 1);
  for (int r = 0; r < rows - 1; ++r) {
    for (int c = 0; c < columns - 1; ++c) {
      factor(r, c) = 1 / std::sqrt(energy.block<2, 2>(r, c).sum() + 1e-4F);
    }
  }

  HogMap map{.rows = rows - 2, .columns = columns - 2};
  map.values.resize(map.Index(map.rows, 0));
  for (int r = 0; r < map.rows; ++r) {
    for (int c = 0; c < map.columns; ++c) {
      Normalise(bins(r + 1, c + 1),
                {factor(r + 1, c + 1), factor(r, c + 1), factor(r + 1, c), factor(r, c)},
                map.At(r, c));
    }
  }
  return map;
}

}  // namespace tagbank
