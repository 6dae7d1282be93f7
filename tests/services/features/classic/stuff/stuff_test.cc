#include <array>
#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "services/features/classic/stuff/networks.h"
#include "services/features/classic/stuff/stuff_bank.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

constexpr std::array<uint32_t, 2> kWindows = {1, 3};
constexpr int kPerObject = 2 * 21;

// Smooth colour, with fine grain on the left and a flat patch.
cv::Mat Scene(cv::Size size) {
  cv::RNG random(3);
  cv::Mat coarse(23, 31, CV_8UC3);
  random.fill(coarse, cv::RNG::UNIFORM, 0, 256);
  cv::Mat scene;
  cv::resize(coarse, scene, size);
  random.fill(scene.colRange(0, (size.width + 2) / 3), cv::RNG::UNIFORM, 0, 256);
  scene(cv::Rect(size.width / 2, 0, size.width / 4, size.height / 4)).setTo(cv::Scalar(9, 90, 200));
  return scene;
}

Matrix RandomFilters(int count) {
  Matrix filters(count, kStuffFilterSize);
  cv::RNG(5).fill(cv::Mat1f(count, kStuffFilterSize, filters.data()), cv::RNG::UNIFORM, -0.2, 0.2);
  return filters;
}

cv::Mat1d Averaged(const cv::Mat1d& plane, int side) {
  cv::Mat1d small(side, side);
  const int step = plane.rows / side;
  for (int i = 0; i < side * side; ++i) {
    small(i) = cv::mean(plane(cv::Rect(i % side * step, i / side * step, step, step)))[0];
  }
  return small;
}

// With angles, in double precision.
std::array<double, 8> PlainTexture(const cv::Mat1d& light, int row, int column) {
  const int step = light.rows / 14;
  const auto at = [&](int y, int x) {
    return light(std::clamp(y, 0, light.rows - 1), std::clamp(x, 0, light.cols - 1));
  };
  std::array<double, 8> sum{};
  for (int y = row * step; y < (row + 1) * step; ++y) {
    for (int x = column * step; x < (column + 1) * step; ++x) {
      const double dx = at(y, x + 1) - at(y, x - 1);
      const double dy = at(y + 1, x) - at(y - 1, x);
      const double strength = std::sqrt((dx * dx) + (dy * dy) + 1e-5);
      const double trust = std::pow(std::hypot(dx, dy) / strength, 2);
      const double angle = std::atan2(dy, dx);
      sum[0] += strength;
      sum[1] += std::log(strength);
      sum[2] += std::abs(at(y, x + 1) + at(y, x - 1) - (2 * at(y, x)));
      sum[3] += std::abs(at(y + 1, x) + at(y - 1, x) - (2 * at(y, x)));
      sum[4] += strength * trust * std::cos(2 * angle);
      sum[5] += strength * trust * std::sin(2 * angle);
      sum[6] += strength * trust * trust * std::cos(4 * angle);
      sum[7] += trust * std::cos(2 * angle);
    }
  }
  const double count = step * step;
  const double level = std::log(sum[0] / count);
  return {level,           (sum[1] / count) - level,  sum[2] / sum[0], sum[3] / sum[0],
          sum[4] / sum[0], std::abs(sum[5]) / sum[0], sum[6] / sum[0], sum[7] / count};
}

// Of a 224 x 224 picture.
Matrix PlainCells(const cv::Mat& rgb) {
  cv::Mat real;
  rgb.convertTo(real, CV_64F, 1.0 / 255);
  std::vector<cv::Mat1d> c;
  cv::split(real, c);
  const cv::Mat1d light((c[0] + c[1] + c[2]) / 3);
  std::array<cv::Mat1d, 4> colour = {Averaged(light, 56)};
  colour[1] = Averaged(cv::Mat1d(c[0] - c[1]), 56) / (colour[0] + 0.1);
  colour[2] = Averaged(cv::Mat1d((c[0] + c[1]) / 2 - c[2]), 56) / (colour[0] + 0.1);
  cv::magnitude(colour[1], colour[2], colour[3]);
  const std::array<cv::Mat1d, 3> levels = {light, Averaged(light, 112), Averaged(light, 56)};

  cv::Mat1d cues(196, kCellCues);
  for (int cell = 0; cell < 196; ++cell) {
    double* out = cues[cell];
    for (const cv::Mat1d& plane : colour) {
      cv::Scalar mean;
      cv::Scalar deviation;
      cv::meanStdDev(plane(cv::Rect(cell % 14 * 4, cell / 14 * 4, 4, 4)), mean, deviation);
      *out++ = mean[0];
      *out++ = std::log(deviation[0] + 0.01);
    }
    for (const cv::Mat1d& level : levels) {
      out = std::ranges::copy(PlainTexture(level, cell / 14, cell % 14), out).out;
    }
  }
  Matrix cells(196, kCellValues);
  for (int cue = 0; cue < kCellCues; ++cue) {
    const cv::Mat map = cues.col(cue).clone().reshape(1, 14);
    for (int cell = 0; cell < 196; ++cell) {
      int part = 0;
      for (const int side : {1, 3, 7, 27}) {
        const cv::Rect around((cell % 14) - (side / 2), (cell / 14) - (side / 2), side, side);
        cells(cell, (part++ * kCellCues) + cue) = cv::mean(map(around & cv::Rect(0, 0, 14, 14)))[0];
      }
    }
  }
  for (int cell = 0; cell < 196; ++cell) {
    const int row = cell / 14;
    cells.row(cell).tail(2) << (row - 6.5F) / 6.5F, std::abs((cell % 14) - 6.5F) / 6.5F;
  }
  return cells;
}

double PlainProbability(const float* filter, const float* cell) {
  double odds = filter[kStuffFilterSize - 1];
  for (int unit = 0; unit < kStuffUnits; ++unit, filter += kUnitSize) {
    double sum = filter[kUnitBias];
    for (int i = 0; i < kCellValues; ++i) sum += static_cast<double>(filter[i]) * cell[i];
    odds += filter[kUnitVote] * std::max(sum, 0.0);
  }
  return 1 / (1 + std::exp(-odds));
}

TEST(StuffCells, MatchAPlainReference) {
  const cv::Mat scene = Scene({224, 224});
  EXPECT_LT((DescribeCells(scene) - PlainCells(scene)).cwiseAbs().maxCoeff(), 2e-4);
}

TEST(StuffCells, MirrorWithThePicture) {
  const cv::Mat scene = Scene({224, 224});
  cv::Mat mirrored;
  cv::flip(scene, mirrored, 1);
  const Matrix a = DescribeCells(scene);
  const Matrix b = DescribeCells(mirrored);
  for (int cell = 0; cell < 196; ++cell) {
    EXPECT_LT((a.row(cell) - b.row(cell + 13 - (2 * (cell % 14)))).cwiseAbs().maxCoeff(), 2e-4);
  }
}

TEST(StuffBank, PoolsThePlainNetworksProbabilities) {
  const cv::Mat scene = Scene({224, 224});
  const Matrix filters = RandomFilters(3);
  const Matrix cells = PlainCells(scene);
  ASSERT_OK_AND_ASSIGN(const auto bank, MakeStuffBank(filters, kWindows, {true, true, true}));
  const std::vector<float> values = bank(scene);
  ASSERT_EQ(values.size(), 3 * kPerObject);
  for (int object = 0; object < 3; ++object) {
    cv::Mat1d map(14, 14);
    for (int i = 0; i < 196; ++i) map(i) = PlainProbability(&filters(object, 0), &cells(i, 0));
    const auto peak = [](const cv::Mat& area) { return cv::norm(area, cv::NORM_INF); };
    const float* own = &values[object * kPerObject];
    EXPECT_NEAR(own[0], peak(map), 1e-4);
    EXPECT_NEAR(own[2], peak(map(cv::Rect(7, 0, 7, 7))), 1e-4);
    cv::blur(map, map, {3, 3});
    EXPECT_NEAR(own[21], peak(map(cv::Rect(1, 1, 12, 12))), 1e-4);
    EXPECT_NEAR(own[41], peak(map(cv::Rect(10, 10, 3, 3))), 1e-4);
  }
}

TEST(StuffBank, RowsStandAloneAndUnwantedOnesAreZero) {
  const cv::Mat scene = Scene({90, 60});
  const Matrix filters = RandomFilters(3);
  ASSERT_OK_AND_ASSIGN(const auto some, MakeStuffBank(filters, kWindows, {false, true, false}));
  ASSERT_OK_AND_ASSIGN(const auto alone, MakeStuffBank(filters.row(1), kWindows, {true}));
  ASSERT_OK_AND_ASSIGN(const auto none, MakeStuffBank(filters.row(1), kWindows, {false}));
  std::vector<float> expected(3 * kPerObject);
  std::ranges::copy(alone(scene), expected.begin() + kPerObject);
  EXPECT_EQ(some(scene), expected);
  EXPECT_EQ(none(scene), std::vector<float>(kPerObject));
}

TEST(StuffBank, GivesProbabilitiesForAnyPicture) {
  for (const float gain : {1.0F, 4e6F}) {
    ASSERT_OK_AND_ASSIGN(const auto bank, MakeStuffBank(gain * RandomFilters(1), kWindows, {true}));
    for (const cv::Size size : {cv::Size(1, 1), {1, 3000}, {6400, 2}, {13, 15}}) {
      for (const cv::Mat& picture : {Scene(size), cv::Mat(size, CV_8UC3, cv::Scalar::all(0)),
                                     cv::Mat(size, CV_8UC3, cv::Scalar::all(255))}) {
        EXPECT_THAT(bank(picture), testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1))));
      }
    }
  }
}

TEST(StuffBank, RefusesOtherFilters) {
  EXPECT_THAT(MakeStuffBank(Matrix::Zero(1, 768), kWindows, {true}), IsInvalid("have 768 values"));
  EXPECT_THAT(MakeStuffBank(1e30F * RandomFilters(1), kWindows, {true}), IsInvalid("damaged"));
}

}  // namespace
}  // namespace tagbank
