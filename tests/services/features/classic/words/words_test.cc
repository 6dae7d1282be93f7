#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "services/features/classic/words/bag_of_words.h"
#include "services/features/classic/words/dense_sift.h"
#include "services/features/classic/words/kmeans.h"
#include "services/features/classic/words/word_index.h"
#include "services/training/detectors/codebook.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

void OnEveryTarget(absl::FunctionRef<void()> check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

cv::Mat Noise(int width, int height, int levels = 256) {
  cv::Mat rgb(height, width, CV_8UC3);
  std::mt19937 random(width);
  std::generate_n(rgb.data, rgb.total() * 3, [&] { return random() % levels; });
  return rgb;
}

ByteRows RandomBytes(int rows, int columns) {
  ByteRows bytes(rows, columns);
  std::mt19937 random(rows);
  std::generate_n(bytes.data(), bytes.size(), random);
  return bytes;
}

// One channel of one descriptor, straight from the definition in dense_sift.h.
std::vector<double> PlainSift(const cv::Mat& rgb, cv::Vec3d mix, int row, int column) {
  const auto at = [&](int x, int y) {
    return mix.dot(
        rgb.at<cv::Vec3b>(std::clamp(y, 0, rgb.rows - 1), std::clamp(x, 0, rgb.cols - 1)));
  };
  std::vector<double> h(128);
  for (int cell = 0; cell < 16; ++cell) {
    const int cx = ((rgb.cols - 1) % 6 / 2) + (6 * (column + (cell % 4)));
    const int cy = ((rgb.rows - 1) % 6 / 2) + (6 * (row + (cell / 4)));
    double weights = 0;
    for (int y = std::max(0, cy - 5); y < std::min(rgb.rows, cy + 6); ++y) {
      for (int x = std::max(0, cx - 5); x < std::min(rgb.cols, cx + 6); ++x) {
        const double dx = (at(x + 1, y) - at(x - 1, y)) / 2;
        const double dy = (at(x, y + 1) - at(x, y - 1)) / 2;
        const double angle = (std::atan2(dy, dx) * 4 / std::numbers::pi) + 8;
        const int below = static_cast<int>(angle);
        const double weight = (6 - std::abs(x - cx)) * (6 - std::abs(y - cy));
        h[(cell * 8) + (below % 8)] += weight * std::hypot(dx, dy) * (below + 1 - angle);
        h[(cell * 8) + ((below + 1) % 8)] += weight * std::hypot(dx, dy) * (angle - below);
        weights += weight;
      }
    }
    for (int d = 0; d < 8; ++d) h[(cell * 8) + d] /= weights;
  }
  const double sum = std::reduce(h.begin(), h.end());
  for (double& v : h) v = std::min(255.0, 512 * std::sqrt(v / sum) * std::min(1.0, sum / 32));
  return h;
}

TEST(DenseSift, IsWithinOneOfThePlainDefinition) {
  const std::vector<cv::Vec3d> mixes = {
      cv::Vec3d(1, -1, 0) / std::sqrt(2), cv::Vec3d(1, 1, -2) / std::sqrt(6),
      cv::Vec3d(1, 1, 1) / std::sqrt(3), cv::Vec3d(0.299, 0.587, 0.114)};
  // The last is under the contrast floor, and its rows are not contiguous.
  for (const cv::Mat& rgb : {Noise(19, 19), Noise(33, 30), Noise(50, 28, 4).colRange(1, 49)}) {
    OnEveryTarget([&] {
      for (int channel = 0; channel < 4; ++channel) {
        const DescriptorGrid grid =
            DenseSift(rgb, channel < 3 ? SiftColour::kOpponent : SiftColour::kGrey);
        ASSERT_EQ(grid.descriptors.rows(), ((rgb.rows - 13) / 6) * ((rgb.cols - 13) / 6));
        for (int place = 0; place < grid.descriptors.rows(); ++place) {
          const uint8_t* got = &grid.descriptors(place, channel % 3 * 128);
          const auto plain =
              PlainSift(rgb, mixes[channel], place / grid.columns, place % grid.columns);
          for (int i = 0; i < 128; ++i) ASSERT_NEAR(got[i], plain[i], 1);
        }
      }
    });
  }
}

TEST(DenseSift, GreyHasNoColourAndFlatHasNothing) {
  cv::Mat rgb = Noise(40, 40);
  for (auto& pixel : cv::Mat_<cv::Vec3b>(rgb)) pixel = cv::Vec3b::all(pixel[0]);
  const ByteRows grey = DenseSift(rgb, SiftColour::kOpponent).descriptors;
  EXPECT_EQ(grey.leftCols(256).maxCoeff(), 0);
  EXPECT_GT(grey.rightCols(128).maxCoeff(), 0);
  rgb = cv::Scalar(200, 30, 90);
  EXPECT_EQ(DenseSift(rgb, SiftColour::kOpponent).descriptors.maxCoeff(), 0);
}

TEST(DenseSift, ShrinksLargePicturesByArea) {
  EXPECT_EQ(DenseSift(Noise(1000, 750), SiftColour::kGrey).descriptors.rows(), 4860);
  EXPECT_EQ(DenseSift(Noise(3000, 250), SiftColour::kGrey).rows, 18);
}

TEST(WordIndex, AgreesWithBruteForce) {
  for (const auto& [count, size, queries] :
       {std::tuple(1, 128, 1), std::tuple(65, 384, 7), std::tuple(130, 8, 487)}) {
    ByteRows words = RandomBytes(count, size);
    ByteRows points = RandomBytes(queries, size);
    // The largest sums, and a tie.
    words.row(count / 2).setConstant(255);
    words.row(count - 1).setConstant(255);
    points.row(0).setConstant(255);
    std::vector<std::pair<int, int>> expected(queries, {INT32_MAX, 0});
    for (int p = 0; p < queries; ++p) {
      for (int w = 0; w < count; ++w) {
        const int distance = (words.row(w).cast<int>() - points.row(p).cast<int>()).squaredNorm();
        expected[p] = std::min(expected[p], {distance, w});
      }
    }
    OnEveryTarget([&] {
      const std::vector<Nearest> found = WordIndex(words).Find(points);
      for (size_t p = 0; p < expected.size(); ++p) {
        ASSERT_EQ(std::pair(found[p].squared_distance, found[p].word), expected[p]);
      }
    });
  }
}

TEST(KMeans, FindsSeparateClustersWhateverTheThreads) {
  const ByteRows truth = RandomBytes(5, 32) / 2;
  ByteRows points = RandomBytes(5000, 32) / 86;  // 0, 1 or 2
  for (int p = 0; p < points.rows(); ++p) points.row(p) += truth.row(p % 5);
  WorkerPool one(1);
  WorkerPool three(3);
  ASSERT_OK_AND_ASSIGN(const Clusters clusters, KMeans(points, 5, one, [] {}));
  ASSERT_OK_AND_ASSIGN(const Clusters again, KMeans(points, 5, three, [] {}));
  EXPECT_EQ(clusters.centres, again.centres);
  const ByteRows means = truth.array() + 1;
  for (const Nearest n : WordIndex(clusters.centres).Find(means)) EXPECT_EQ(n.squared_distance, 0);
  EXPECT_THAT(KMeans(truth.replicate(9, 1), 6, one, [] {}), IsInvalid("for 6 words: 5"));
}

TEST(Words, LevelsHaveTheirWeightsAndCellsTheirPlaces) {
  // Word 0 is flat, and word 1 is texture, which only the top right corner has.
  cv::Mat rgb = cv::Mat::zeros(163, 163, CV_8UC3);
  Noise(20, 20).copyTo(rgb(cv::Rect(143, 0, 20, 20)));
  const auto check = [&](auto make, int size, std::vector<int> cells, std::vector<float> weights) {
    Matrix codebook = Matrix::Zero(2, size);
    codebook.row(1).setConstant(20);
    ASSERT_OK_AND_ASSIGN(const PixelFeature words, make(codebook));
    const std::vector<float> values = words(rgb);
    ASSERT_EQ(values.size(), size == 128 ? 2 * 21 : 2 * 8);
    EXPECT_NEAR(std::reduce(values.begin(), values.end()), 1, 1e-5);
    const float share = values[1] / weights[0];
    EXPECT_GT(share, 0);
    for (int cell = 0; cell < std::ssize(values) / 2; ++cell) {
      const auto level = std::ranges::find(cells, cell) - cells.begin();
      EXPECT_NEAR(values[(2 * cell) + 1], level < 3 ? share * weights[level] : 0, 1e-6) << cell;
    }
    for (const cv::Mat& small : {Noise(1, 1), Noise(18, 300), Noise(300000, 1)}) {
      EXPECT_EQ(words(small), std::vector<float>(values.size()));
    }
  };
  check(MakeSiftWords, 128, {0, 2, 8}, {0.25F, 0.25F, 0.5F});
  check(MakeOpponentSiftWords, 384, {0, 2, 5}, std::vector(3, 1.0F / 3));
}

TEST(Words, TakesOnlyCodebooksOfItsOwnKind) {
  EXPECT_EQ(BuiltInCodebook("sift").rows(), 400);
  EXPECT_EQ(BuiltInCodebook("opponent-sift").rows(), 4000);
  ASSERT_OK(MakeSiftWords(BuiltInCodebook("sift")));
  EXPECT_THAT(MakeOpponentSiftWords(BuiltInCodebook("sift")), IsInvalid("need 384"));
  EXPECT_THAT(MakeSiftWords(Matrix(0, 128)), IsInvalid("no words"));
  for (const float bad : {-1.0F, 256.0F, NAN}) {
    EXPECT_THAT(MakeSiftWords(Matrix::Constant(1, 128, bad)), IsInvalid("0 to 255"));
  }
}

TEST(TrainCodebook, ReadsAFolderAndNamesWhatIsWrong) {
  const ScratchFolder folder;
  WorkerPool pool(1);
  Reporter silent;
  const FeatureCache no_cache("", Precision::kFp32);
  const auto train = [&](int words) {
    return TrainCodebook("sift", {.data = folder.path(),
                                  .words = words,
                                  .cache = no_cache,
                                  .pool = pool,
                                  .reporter = silent});
  };
  EXPECT_EQ(train(4).status().code(), absl::StatusCode::kNotFound);
  ASSERT_OK(WriteFile(folder / "broken.jpg", "not a picture"));
  EXPECT_THAT(train(4), IsInvalid("no usable picture"));
  // A BMP of 40x40 pixels, which has 16 descriptors.
  const std::array<int32_t, 13> header = {4854, 0, 54, 40, 40, 40, (24 << 16) + 1};
  const cv::Mat rgb = Noise(40, 40);
  ASSERT_OK(WriteFile(folder / "noise.bmp",
                      "BM" + std::string(reinterpret_cast<const char*>(&header), sizeof header) +
                          std::string(rgb.datastart, rgb.dataend)));
  ASSERT_OK_AND_ASSIGN(const TrainedDetectors trained, train(4));
  ASSERT_OK(MakeSiftWords(trained.detectors.filters));
  EXPECT_THAT(trained.report[0], testing::HasSubstr("4 words from 16 descriptors of 1 pictures"));
  EXPECT_THAT(train(17), IsInvalid("lower --words"));
  EXPECT_THAT(train(70000), IsInvalid("1 to 65536"));
}

}  // namespace
}  // namespace tagbank
