#include <numeric>
#include <random>

#include "services/classifier/scorer.h"
#include "services/classifier/solvers/kernel_svm.h"
#include "services/classifier/solvers/smart_sampling.h"
#include "services/features/classic/chi2_map.h"
#include "services/training/pipeline/trainer.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

float MappedKernel(float x, float y) { return AsVector(Chi2Map({x})).dot(AsVector(Chi2Map({y}))); }

TEST(Chi2MapTest, StaysWithinItsBudgetOfTheExactKernel) {
  for (const float x : {1e-7F, 3e-3F, 1.0F, 250.0F}) {
    for (int step = -300; step <= 300; ++step) {
      const float y = x * std::exp(static_cast<float>(step) / 20);
      const float distance = (x - y) * (x - y) / (x + y);
      ASSERT_NEAR(x + y - (2 * MappedKernel(x, y)), distance, (0.047 * distance) + (1e-6 * x))
          << x << " " << y;
    }
    EXPECT_NEAR(MappedKernel(x, x), x, 1e-6 * x);
    EXPECT_NEAR(MappedKernel(x, -x), -x, 1e-6 * x);
    EXPECT_EQ(MappedKernel(x, 0), 0);
  }
}

// Rows have a squared length near 1.
Matrix Cloud(int rows, int columns, std::mt19937& random) {
  std::normal_distribution<float> normal(0, 1 / std::sqrt(static_cast<float>(columns)));
  return Matrix::NullaryExpr(rows, columns, [&] { return normal(random); });
}

// The first column, blurred by `noise`, decides; a `cut` above 0 makes the label rare.
Truth LabelsOf(const Matrix& x, float noise, float cut, std::mt19937& random) {
  const Matrix scores = x.col(0) * std::sqrt(static_cast<float>(x.cols())) +
                        noise * Cloud(static_cast<int>(x.rows()), 1, random);
  return (scores.array() > cut).cast<int8_t>();
}

std::vector<SvmExample> ExamplesOf(const Truth& truth, int count) {
  std::vector<SvmExample> examples(count);
  for (int i = 0; i < count; ++i) examples[i] = {i, truth(i, 0) == kPresent ? 1.0F : -1.0F};
  return examples;
}

class KernelSvmTest : public testing::Test {
 protected:
  KernelFit Fit(const Matrix& x, const Truth& truth, bool smart_sampling) {
    std::vector<int> folds(x.rows());
    for (int i = 0; i < x.rows(); ++i) folds[i] = i % 5;
    return FitKernelSvm({{&x}, truth, folds, 5, pool_, [] {}, smart_sampling});
  }

  std::mt19937 random_{1};
  WorkerPool pool_{2};
};

TEST_F(KernelSvmTest, GramRowsAreRightInWhateverOrderTheyAreAskedFor) {
  const Matrix a = Cloud(420, 1030, random_);
  const Matrix b = Cloud(420, 3, random_);
  const Vector probe = Cloud(420, 1, random_);
  const Vector expected = a * (a.transpose() * probe) + b * (b.transpose() * probe);
  Gram gram({&a, &b});
  std::vector<bool> wanted(420);
  for (const int stride : {3, 1}) {
    for (int i = 0; i < 420; i += stride) wanted[i] = true;
    gram.Prepare(wanted, pool_);
    EXPECT_EQ(gram.ready_rows(), 420 / stride);
    for (int i = 0; i < 420; i += stride) ASSERT_NEAR(gram.row(i).dot(probe), expected[i], 1e-3);
  }
}

TEST_F(KernelSvmTest, SolutionsMeetTheOptimalityConditions) {
  for (const int width : {4, 30, 300}) {
    for (const float cut : {0.0F, 1.5F, 100.0F}) {  // The last leaves one class only.
      const Matrix x = Cloud(150, width, random_);
      const std::vector examples = ExamplesOf(LabelsOf(x, 0.5F, cut, random_), 120);
      Gram gram({&x});
      PrepareRows({examples}, gram, pool_);
      DualSvm machine(gram, examples);
      for (const float cost : {0.3F, 3.0F, 30.0F}) {
        SCOPED_TRACE(absl::StrCat(width, " ", cut, " ", cost));
        ASSERT_TRUE(machine.Solve(cost, 1e-3F));
        const Vector values = x * (machine.shares() * x).transpose();
        for (const auto [index, target] : examples) {
          const float share = target * machine.shares()[index];
          const float margin = target * (values[index] + machine.bias());
          ASSERT_TRUE(share >= 0 && share <= cost) << share;
          ASSERT_TRUE(share == 0 || margin < 1.005) << margin;
          ASSERT_TRUE(share == cost || margin > 0.995) << margin;
        }
        EXPECT_NEAR(machine.shares().sum(), 0, 2e-3);
        EXPECT_TRUE(machine.shares().tail(30).isZero(0));
      }
    }
  }
}

TEST_F(KernelSvmTest, OutOfFoldDecisionsKnowNothingOfRandomLabels) {
  const Matrix x = Cloud(300, 600, random_);
  const Truth truth = LabelsOf(x, 1000, 0, random_);
  for (const bool smart_sampling : {false, true}) {
    const Matrix decisions = Fit(x, truth, smart_sampling).linear.out_of_fold;
    EXPECT_NEAR(((decisions.array() > 0) == (truth.array() == kPresent)).cast<float>().mean(), 0.5,
                0.1);
  }
}

TEST_F(KernelSvmTest, UnknownImagesHaveNoSay) {
  const Matrix x = Cloud(200, 20, random_);
  Truth truth = LabelsOf(x, 0.3F, 0, random_);
  const LinearFit known = Fit(x.topRows(100), truth.topRows(100), false).linear;
  truth.bottomRows(100).setConstant(kUnknown);
  EXPECT_TRUE(Fit(x, truth, false).linear.weights.isApprox(known.weights, 0.01F));
}

TEST_F(KernelSvmTest, SmartSamplingComesCloseWithFewerExamples) {
  const Matrix x = Cloud(1500, 10, random_);
  for (const float cut : {0.0F, 1.5F}) {
    const Truth truth = LabelsOf(x, 0.1F, cut, random_);
    const KernelFit full = Fit(x, truth, false);
    const KernelFit sampled = Fit(x, truth, true);
    EXPECT_EQ(full.examples_used, 1);
    EXPECT_LT(sampled.examples_used, 0.5);
    EXPECT_LT(sampled.rows_computed, 0.6);
    EXPECT_GT(
        full.linear.weights.row(0).normalized().dot(sampled.linear.weights.row(0).normalized()),
        0.995);
    const auto accuracy = [&](const KernelFit& fit) {
      return ((fit.linear.out_of_fold.array() > 0) == (truth.array() == kPresent))
          .cast<float>()
          .mean();
    };
    EXPECT_NEAR(accuracy(sampled), accuracy(full), 0.01);
  }
}

TEST_F(KernelSvmTest, SmartSamplingKeepsEveryExampleOfARareLabel) {
  const Matrix x = Cloud(500, 10, random_);
  Truth truth = Truth::Zero(500, 1);
  truth.bottomRows(4).setOnes();
  Gram gram({&x});
  std::vector<std::vector<SvmExample>> problems = {ExamplesOf(truth, 500)};
  SmartSample(problems, gram, pool_);
  EXPECT_EQ(std::ranges::count(problems[0], 1.0F, &SvmExample::target), 4);
}

TEST_F(KernelSvmTest, AKernelBlockKeepsItsDistancesInProportion) {
  Matrix x = Cloud(20, 5, random_).array() + 3;
  x.col(0) *= 100;
  const Block block({}, x, 0.25);
  const Matrix centred = x.rowwise() - x.colwise().mean();
  EXPECT_TRUE(block.values().isApprox(centred * std::sqrt(0.25F * 20) / centred.norm(), 1e-4F));
  EXPECT_TRUE(Block({}, Matrix::Ones(20, 5), 0.25).values().isZero(0));
}

TEST_F(KernelSvmTest, AShortFeatureCanDecideBesideALongOne) {
  FeatureSet set;
  Examples examples = {
      .labels = {"sharp"},
      .images = std::vector<fs::path>(200),
      .digests = std::vector<uint64_t>(200),
      .truth = {},
      .features = {Cloud(200, kGistSize, random_), Cloud(200, kSharpnessSize, random_)}};
  std::iota(examples.digests.begin(), examples.digests.end(), 0);
  examples.truth = LabelsOf(examples.features[1], 0, 0, random_);
  for (const auto& [name, size] : {std::pair(kGist, kGistSize), {kSharpness, kSharpnessSize}}) {
    FeatureChoice& feature = set.features.emplace_back();
    feature.spec.set_name(name);
    feature.columns.resize(size);
    std::iota(feature.columns.begin(), feature.columns.end(), 0);
  }
  Reporter quiet;
  ASSERT_OK_AND_ASSIGN(const Trained trained,
                       Train(examples, set, {.classifier = Classifier::kChi2Svm}, pool_, quiet));
  const Vector gist = Cloud(1, kGistSize, random_).transpose();
  const Vector sharp = Vector::Unit(kSharpnessSize, 0);
  const Vector blurred = -sharp;
  EXPECT_GT(Score(trained.model, {gist, sharp}).value()[0], 0.9);
  EXPECT_LT(Score(trained.model, {gist, blurred}).value()[0], 0.1);
}

TEST(Chi2OptionsTest, WhatCannotWorkIsRefused) {
  constexpr Classifier kChi2 = Classifier::kChi2Svm;
  ASSERT_OK(CheckOptions({.classifier = kChi2, .smart_sampling = true}, kMaxKernelImages));
  ASSERT_OK(CheckOptions({}, kMaxKernelImages + 1));
  EXPECT_THAT(CheckOptions({.classifier = kChi2}, kMaxKernelImages + 1),
              IsInvalid("--classifier svm"));
  EXPECT_THAT(CheckOptions({.smart_sampling = true}, 100), IsInvalid("chi2-svm"));
  EXPECT_THAT(CheckOptions({.classifier = kChi2, .compression = {.objects = 1}}, 100),
              IsInvalid("compressed"));
}

}  // namespace
}  // namespace tagbank
