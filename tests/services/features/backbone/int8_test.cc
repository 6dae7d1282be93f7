#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "services/features/backbone/backbone.h"
#include "services/features/backbone/files.h"
#include "services/features/backbone/kernels.h"
#include "services/features/backbone/network.h"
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

TEST_P(KernelTest, SoftmaxAndBf16TakeAnyLength) {
  for (size_t size = 1; size < 70; ++size) {
    std::vector<float> row = Normal(size + 1, 40, size);
    const Eigen::ArrayXd x = AsVector(row).head(size).cast<double>() / 8;
    const Eigen::ArrayXd expected = x.exp() / x.exp().sum();
    const float beyond = row.back();
    kernels::Softmax(absl::MakeSpan(row).first(size), 0.125F);
    std::vector<uint16_t> halves(size + 1, 7);
    kernels::ToBf16(absl::MakeSpan(row).first(size), absl::MakeSpan(halves).first(size));
    for (int i = 0; i < expected.size(); ++i) {
      EXPECT_NEAR(row[i], expected[i], 1.2e-4 * expected[i]);
      EXPECT_NEAR(std::bit_cast<float>(uint32_t{halves[i]} << 16), row[i], row[i] / 256);
    }
    EXPECT_EQ(row.back(), beyond);
    EXPECT_EQ(halves.back(), 7);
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
  const float step = kernels::Quantize(absl::MakeSpan(row), absl::MakeSpan(bytes));
  EXPECT_NEAR(step * 127, AsVector(expected).cwiseAbs().maxCoeff(), 1e-2);
  for (size_t i = 0; i < row.size(); ++i) {
    EXPECT_NEAR(static_cast<float>(bytes[i] - kernels::kZeroPoint) * step, expected[i],
                step * 0.501);
  }

  std::ranges::fill(row, 0);
  kernels::Quantize(absl::MakeSpan(row), absl::MakeSpan(bytes));
  EXPECT_THAT(bytes, testing::Each(kernels::kZeroPoint));
}

// ONNX Runtime's own operators are the reference for the fused layer.
TEST_P(KernelTest, FusedLayerFollowsThePlainOne) {
  if (!ResolvePrecision(Precision::kInt8).ok()) GTEST_SKIP() << "this CPU has no exact int8";
  constexpr int kTokens = 21;
  constexpr int kWidth = 256;
  std::vector<std::vector<float>> storage;
  const auto tensor = [&](int size, float deviation) {
    return absl::MakeConstSpan(storage.emplace_back(Normal(size, deviation, storage.size())));
  };
  const auto linear = [&](int inputs, int outputs) {
    return LinearWeights{.weight = tensor(inputs * outputs, 0.06F), .bias = tensor(outputs, 0.3F)};
  };
  const auto norm = [&] {
    return NormWeights{.gain = tensor(kWidth, 1), .bias = tensor(kWidth, 0.3F)};
  };
  const LayerWeights weights = {
      .norm = norm(),
      .query = linear(kWidth, kWidth),
      .key = linear(kWidth, kWidth),
      .value = linear(kWidth, kWidth),
      .mix = linear(kWidth, kWidth),
      .feed_forward = {
          .norm = norm(), .expand = linear(kWidth, 512), .contract = linear(512, kWidth)}};
  const Matrix input = Matrix::Map(tensor(kTokens * kWidth, 1).data(), kTokens, kWidth);
  const auto update = [&](Precision precision) -> Matrix {
    Network network(kTokens, kWidth, precision);
    network.Finish({network.Layer(network.input(), weights)});
    return network.Run(input)[0] - input;
  };
  const Matrix exact = update(Precision::kFp32);
  EXPECT_LT((update(Precision::kInt8) - exact).norm(), 0.025 * exact.norm());
}

TEST(BackboneTest, MissingOrDamagedFilesSayWhatToDo) {
  const ScratchFolder folder;
  const Backbone backbone(folder.path(), Precision::kAuto);
  const auto asks_for_pull = FailsWith(absl::StatusCode::kFailedPrecondition, "tagbank pull");
  EXPECT_THAT(backbone.Preload(), asks_for_pull);
  ASSERT_OK(WriteFile(folder / BackboneWeights().name, "<html>Sign in</html>"));
  EXPECT_THAT(backbone.EncodeText("dog"), asks_for_pull);
  EXPECT_THAT(backbone.EncodeImage(std::vector<uint8_t>(12)), IsInvalid("224 x 224"));
}

}  // namespace
}  // namespace tagbank
