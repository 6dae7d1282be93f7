#include "services/features/backbone/backbone.h"

#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "services/features/backbone/files.h"
#include "services/features/backbone/kernels.h"
#include "services/features/backbone/layer.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using testing::FloatNear;
using testing::Pointwise;

std::vector<float> Normal(size_t size, float deviation, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(size);
  for (float& value : values) value = normal(random);
  return values;
}

// Runs on each instruction set that is compiled in and that this CPU has.
class KernelTest : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

INSTANTIATE_TEST_SUITE_P(Targets, KernelTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) { return hwy::TargetName(info.param); });

TEST_P(KernelTest, GeluIsWithinItsBudget) {
  std::vector<float> row = Normal(768, 3, 1);
  row[0] = -3000;
  row[1] = 3000;
  const std::vector<float> before = row;
  kernels::Gelu(absl::MakeSpan(row));
  for (size_t i = 0; i < row.size(); ++i) {
    const double x = before[i];
    const double u = std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x));
    EXPECT_NEAR(row[i], x * (1 + std::tanh(u)) / 2, 1e-4 * (1 + std::abs(x)));
  }
}

TEST_P(KernelTest, AttentionsKernelsTakeAnyLength) {
  for (size_t size = 1; size < 70; ++size) {
    std::vector<float> row = Normal(size + 1, 40, size);
    const Eigen::ArrayXd x = AsVector(row).head(size).cast<double>() / 8;
    std::vector<float> counts(size);
    std::iota(counts.begin(), counts.end(), 1);
    const Eigen::ArrayXd shares = x.exp() * AsVector(counts).cast<double>().array();
    const Eigen::ArrayXd expected = shares / shares.sum();
    const float beyond = row.back();
    kernels::Softmax(absl::MakeSpan(row).first(size), 0.125F, counts);
    std::vector<float> sums(size + 1, 1);
    kernels::AddScaled(absl::MakeSpan(row).first(size), 3, absl::MakeSpan(sums));
    std::vector<uint16_t> halves(size + 1, 7);
    kernels::ToBf16(absl::MakeSpan(row).first(size), absl::MakeSpan(halves).first(size));
    for (int i = 0; i < expected.size(); ++i) {
      EXPECT_NEAR(row[i], expected[i], 1.2e-4 * expected[i]);
      EXPECT_NEAR(std::bit_cast<float>(uint32_t{halves[i]} << 16), row[i], row[i] / 256);
      EXPECT_FLOAT_EQ(sums[i], 1 + (3 * row[i]));
    }
    EXPECT_EQ(row.back(), beyond);
    EXPECT_EQ(halves.back(), 7);
    EXPECT_EQ(sums.back(), 1);
  }
}

TEST_P(KernelTest, LayerNormMatchesItsFormula) {
  std::vector<float> row = Normal(768, 5, 1);
  for (float& value : row) value += 100;
  const std::vector<float> gain = Normal(768, 1, 2);
  const std::vector<float> bias = Normal(768, 1, 3);
  const Eigen::ArrayXf centered = AsVector(row).array() - AsVector(row).mean();
  const Eigen::ArrayXf expected =
      centered / std::sqrt(centered.square().mean()) * AsVector(gain).array() +
      AsVector(bias).array();
  std::vector<float> out(768);
  kernels::LayerNorm(row, gain, bias, absl::MakeSpan(out));
  EXPECT_THAT(out, Pointwise(FloatNear(1e-3F), std::vector(expected.begin(), expected.end())));
}

TEST_P(KernelTest, QuantizeRoundsTheHadamardTransform) {
  constexpr unsigned kSegment = 48;
  std::vector<float> row = Normal(768, 1, 4);
  row[100] = 500;
  std::vector<float> expected(row.size());
  for (unsigned i = 0; i < row.size(); ++i) {
    for (unsigned s = 0; s < 16; ++s) {
      const float sign = std::popcount(s & (i / kSegment)) % 2 == 0 ? 1 : -1;
      expected[i] += sign * row[(s * kSegment) + (i % kSegment)];
    }
  }
  std::vector<uint8_t> bytes(row.size());
  const float step =
      kernels::Quantize(absl::MakeSpan(row), absl::MakeSpan(bytes), kernels::Range::kBytes);
  EXPECT_NEAR(step * 127, AsVector(expected).cwiseAbs().maxCoeff(), 1e-2);
  for (size_t i = 0; i < row.size(); ++i) {
    EXPECT_NEAR(static_cast<float>(bytes[i] - kernels::kZeroPoint) * step, expected[i],
                step * 0.501);
  }

  std::ranges::fill(row, 0);
  kernels::Quantize(absl::MakeSpan(row), absl::MakeSpan(bytes), kernels::Range::kBytes);
  EXPECT_THAT(bytes, testing::Each(kernels::kZeroPoint));
}

// The rows are also the weights, so each meets itself and its opposite: the largest sums there are.
TEST_P(KernelTest, TheShortProductIsExactForAnyQuantizedRows) {
  using Wholes = Eigen::Matrix<int32_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  constexpr int kInputs = 512;
  constexpr int kRows = 256;
  std::vector<uint8_t> bytes(size_t{kRows} * kInputs);
  for (int i = 0; i < kRows; ++i) {
    std::vector<float> row = Normal(kInputs, 1, i / 2);
    // After the rotation these are even throughout, gathered in one pair, or noise of one sign.
    for (int at = 0; at < kInputs; ++at) {
      if (i / 2 % 4 == 1) row[at] = at < kInputs / 16 ? 1 : 0;
      if (i / 2 % 4 == 2) row[at] = at % (kInputs / 16) < 2 ? 1 : 0;
      if (i / 2 % 4 == 3) row[at] = at < kInputs / 16 ? std::abs(row[at]) : 0;
      if (i % 2 == 1) row[at] = -row[at];
    }
    kernels::Quantize(absl::MakeSpan(row), Row(absl::MakeSpan(bytes), i, kInputs),
                      kernels::Range::kShortSums);
  }
  Wholes wholes(kRows, kInputs);
  std::vector<uint8_t> weights(bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    wholes.data()[i] = bytes[i] - kernels::kZeroPoint;
    weights[i] = static_cast<uint8_t>(wholes.data()[i]);
  }
  // The steps are not needlessly coarse.
  EXPECT_GT(wholes.row(0).squaredNorm(), 20 * 20 * kInputs);

  const short_product::Product product(weights, kInputs);
  const Wholes expected = wholes.topRows(18) * wholes.transpose();
  for (const int tokens : {18, 1, 7, 8}) {
    Wholes sums(tokens, kRows);
    product.Run(absl::MakeSpan(bytes).first(size_t{kInputs} * tokens),
                {sums.data(), static_cast<size_t>(sums.size())});
    EXPECT_TRUE(sums == expected.topRows(tokens)) << tokens << " tokens";
  }
}

// The fp32 layer is the reference here; tests/e2e compares that with PyTorch.
class LayerTest : public KernelTest {
 protected:
  static constexpr int kWidth = 256;

  absl::Span<const float> Tensor(int size, float deviation) {
    return storage_.emplace_back(Normal(size, deviation, storage_.size()));
  }
  LinearWeights Dense(int inputs, int outputs) {
    return {.weight = Tensor(inputs * outputs, 0.06F), .bias = Tensor(outputs, 0.3F)};
  }
  NormWeights Norm() { return {.gain = Tensor(kWidth, 1), .bias = Tensor(kWidth, 0.3F)}; }
  Matrix Inputs(int rows) { return Matrix::Map(Tensor(rows * kWidth, 1).data(), rows, kWidth); }

  // What `layers` layers add to each input.
  Matrix Update(const Matrix& inputs, Precision precision, int layers, int keep) {
    Tokens tokens(inputs);
    const Attention attention(weights_, precision);
    const FeedForward feed_forward(weights_.feed_forward, precision);
    for (int layer = 0; layer < layers; ++layer) {
      attention.Run(tokens, keep);
      feed_forward.Run(tokens);
    }
    EXPECT_EQ(tokens.size(), keep);
    return tokens.state(tokens.of_input, Eigen::placeholders::all) - inputs;
  }

  std::vector<std::vector<float>> storage_;
  LayerWeights weights_ = {
      .norm = Norm(),
      .query = Dense(kWidth, kWidth),
      .key = Dense(kWidth, kWidth),
      .value = Dense(kWidth, kWidth),
      .mix = Dense(kWidth, kWidth),
      .feed_forward = {
          .norm = Norm(), .expand = Dense(kWidth, 512), .contract = Dense(512, kWidth)}};
};

INSTANTIATE_TEST_SUITE_P(Targets, LayerTest, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) { return hwy::TargetName(info.param); });

TEST_P(LayerTest, Int8FollowsFp32) {
  if (!ResolvePrecision(Precision::kInt8).ok()) GTEST_SKIP() << "this CPU has no fast int8";
  const Matrix inputs = Inputs(21);
  const Matrix exact = Update(inputs, Precision::kFp32, 1, 21);
  // Without VNNI, the steps are coarser.
  const double budget = CpuSumsInt8Exactly() ? 0.025 : 0.04;
  EXPECT_LT((Update(inputs, Precision::kInt8, 1, 21) - exact).norm(), budget * exact.norm());
}

TEST_P(LayerTest, MergingEqualTokensChangesNothing) {
  const std::vector<int> copies = {0, 1, 0, 2, 3, 0, 0, 4, 2, 0, 5, 0, 6, 0, 2};
  const Matrix inputs = Inputs(7)(copies, Eigen::placeholders::all);
  const Matrix exact = Update(inputs, Precision::kFp32, 3, 15);
  EXPECT_LT((Update(inputs, Precision::kFp32, 3, 7) - exact).norm(), 1e-3 * exact.norm());
  EXPECT_GT((Update(inputs, Precision::kFp32, 3, 6) - exact).norm(), 1e-2 * exact.norm());
}

// Each step tries every two clusters, and measures the cost from the points themselves.
std::vector<int> PlainWard(const Matrix& points, const std::vector<float>& weights, int clusters) {
  std::vector<std::vector<int>> members(points.rows());
  for (int i = 0; i < points.rows(); ++i) members[i] = {i};
  const auto spread = [&](const std::vector<int>& cluster) {
    const Eigen::VectorXd w = AsVector(weights)(cluster).cast<double>();
    const Eigen::MatrixXd rows = points(cluster, Eigen::placeholders::all).cast<double>();
    return w.dot((rows.rowwise() - (w.transpose() * rows / w.sum())).rowwise().squaredNorm());
  };
  while (std::ssize(members) > clusters) {
    std::tuple<double, size_t, size_t, std::vector<int>> best = {INFINITY, 0, 0, {}};
    for (size_t b = 1; b < members.size(); ++b) {
      for (size_t a = 0; a < b; ++a) {
        std::vector<int> both = members[a];
        both.insert(both.end(), members[b].begin(), members[b].end());
        best = std::min(best, {spread(both) - spread(members[a]) - spread(members[b]), a, b, both});
      }
    }
    members[std::get<1>(best)] = std::get<3>(best);
    members.erase(members.begin() + static_cast<int>(std::get<2>(best)));
  }
  std::vector<int> cluster_of(points.rows());
  for (int cluster = 0; cluster < clusters; ++cluster) {
    for (const int point : members[cluster]) cluster_of[point] = cluster;
  }
  return cluster_of;
}

TEST(TokensTest, MergeAsWardsMethodDoes) {
  constexpr int kPoints = 14;
  for (int keep = 1; keep < kPoints; ++keep) {
    const Matrix points = Matrix::Map(Normal(size_t{kPoints} * 3, 1, keep).data(), kPoints, 3);
    Tokens tokens(points);
    std::vector<float> weights = Normal(kPoints, 1, 100 + keep);
    Matrix distances(kPoints, kPoints);
    for (int i = 0; i < kPoints; ++i) {
      tokens.attention[i] = std::exp(weights[i]);
      weights[i] = std::pow(tokens.attention[i], 1.5F);
      distances.col(i) = (points.rowwise() - points.row(i)).rowwise().squaredNorm();
    }
    tokens.Merge(keep, distances);
    EXPECT_EQ(tokens.of_input, PlainWard(points, weights, keep));
    EXPECT_EQ(AsVector(tokens.counts).sum(), kPoints);
  }
}

TEST(BackboneTest, MissingOrDamagedFilesSayWhatToDo) {
  const ScratchFolder folder;
  const Backbone backbone(folder.path(), Precision::kAuto);
  const auto asks_for_pull = FailsWith(absl::StatusCode::kFailedPrecondition, "tagbank pull");
  EXPECT_THAT(backbone.Preload(), asks_for_pull);
  ASSERT_OK(WriteFile(folder / BackboneWeights().name, "<html>Sign in</html>"));
  EXPECT_THAT(backbone.EncodeText("dog"), asks_for_pull);
  EXPECT_THAT(backbone.EncodeImage(std::vector<uint8_t>(12), Pass::kFull), IsInvalid("224 x 224"));
}

}  // namespace
}  // namespace tagbank
