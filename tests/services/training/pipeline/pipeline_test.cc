#include <numeric>
#include <random>

#include "services/classifier/scorer.h"
#include "services/classifier/solvers/ridge.h"
#include "services/training/pipeline/folds.h"
#include "services/training/pipeline/fusion.h"
#include "services/training/pipeline/trainer.h"
#include "tests/support/models.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using testing::Contains;
using testing::HasSubstr;

Matrix Gaussian(Eigen::Index rows, Eigen::Index columns, std::mt19937& random) {
  return Matrix::Map(RandomValues(rows * columns, random).data(), rows, columns);
}

Truth Draw(const Matrix& logits, std::mt19937& random) {
  std::uniform_real_distribution<float> uniform;
  Truth truth(logits.rows(), logits.cols());
  for (int i = 0; i < logits.size(); ++i) {
    truth.data()[i] = uniform(random) < 1 / (1 + std::exp(-logits.data()[i])) ? kPresent : kAbsent;
  }
  return truth;
}

std::vector<uint64_t> Keys(size_t count) {
  std::vector<uint64_t> keys(count);
  std::ranges::generate(keys, std::mt19937_64(1));
  return keys;
}

TEST(RidgeTest, SolutionsHaveNoGradient) {
  WorkerPool pool(2);
  // The first shape goes through the Gram matrix, and the second through the features.
  for (const auto& [images, width] : {std::pair(210, 300), std::pair(300, 20)}) {
    for (const Loss loss : {Loss::kLogistic, Loss::kSquaredHinge}) {
      std::mt19937 random(images);
      const Matrix x =
          Gaussian(images, width, random) + Gaussian(images, 1, random).replicate(1, width);
      Matrix targets = (x.leftCols(3) + Gaussian(images, 3, random)).transpose();
      targets = (targets.array() - 1).sign();
      targets.row(1).head(images / 3).setZero();
      const WeightSpace space(x, pool);
      RidgeBatch batch(space, loss, targets);
      for (const double strength : {100.0, 3.0}) {
        batch.Solve({0, 1, 2}, static_cast<float>(strength), 1e-3F);
        for (int row = 0; row < 3; ++row) {
          const Eigen::VectorXd w = space.ToWeights(batch.coordinates(row)).row(0).cast<double>();
          const Eigen::ArrayXd y = targets.row(row).cast<double>();
          // The gradient would magnify the rounding of these a thousand times, so that is checked
          // apart.
          const Eigen::ArrayXd decisions = batch.Decisions(row).cast<double>();
          const Eigen::ArrayXd exact = (x.cast<double>() * w).array() + batch.bias(row);
          EXPECT_LT((decisions - exact).abs().maxCoeff(), 5e-4);
          const Eigen::ArrayXd margins = y * decisions;
          const Eigen::VectorXd slopes = loss == Loss::kLogistic
                                             ? (-y / (1 + margins.exp())).eval()
                                             : (-2 * y * (1 - margins).max(0)).eval();
          const Eigen::VectorXd gradient = x.cast<double>().transpose() * slopes + strength * w;
          EXPECT_LT(gradient.norm(), 0.002 * strength * w.norm());
          EXPECT_LT(std::abs(slopes.sum()), 5e-3 * slopes.lpNorm<1>());
        }
      }
    }
  }
}

// With more features than images, a fit that had seen an image would get it right.
TEST(RidgeTest, OutOfFoldDecisionsKnowNothingOfRandomLabels) {
  std::mt19937 random(1);
  WorkerPool pool(2);
  const Matrix x = Gaussian(200, 400, random);
  const Truth truth = Draw(Matrix::Zero(200, 3), random);
  const Folds folds = DealFolds(truth, Keys(200));
  const LinearFit fit =
      FitRidge(Loss::kLogistic, {x, {}, truth, folds.of_image, folds.count, pool});
  const auto right = [&](const Matrix& decisions) {
    return ((decisions.array() > 0) == (truth.array() == kPresent)).cast<float>().mean();
  };
  EXPECT_NEAR(right(fit.out_of_fold), 0.5, 0.08);
  EXPECT_GT(right((x * fit.weights.transpose()).rowwise() + fit.bias.transpose()), 0.8);
}

TEST(FoldsTest, RareLabelsAreSpreadAndFoldsAreEven) {
  std::mt19937 random(2);
  Truth truth = Truth::Zero(500, 200);
  for (int label = 0; label < truth.cols(); ++label) {
    while (CountOf(truth, label, kPresent) < 3)
      truth(static_cast<int>(random() % 500), label) = kPresent;
  }
  const Folds folds = DealFolds(truth, Keys(500));
  for (int fold = 0; fold < folds.count; ++fold) {
    EXPECT_NEAR(std::ranges::count(folds.of_image, fold), 100, 1);
    Eigen::RowVectorXi held = Eigen::RowVectorXi::Zero(truth.cols());
    for (int image = 0; image < truth.rows(); ++image) {
      if (folds.of_image[image] == fold) held += truth.row(image).cast<int>();
    }
    EXPECT_LT(held.maxCoeff(), 3);
  }
}

TEST(FusionTest, FindsEachLabelsWeightsAndIgnoresUnknowns) {
  std::mt19937 random(3);
  WorkerPool pool(2);
  const std::vector<Matrix> sources = {Gaussian(8000, 2, random), Gaussian(8000, 2, random)};
  Fusion real = {.weights = Matrix(2, 2), .bias = Vector(2)};
  real.weights << 1.5F, 0.5F, -1, 1;
  real.bias << -2, 0;
  Truth truth = Draw(real.Logits(sources), random);
  truth.col(0).head(3000).setConstant(kUnknown);
  const Fusion found = FitFusion(sources, truth, Vector::Constant(2, 0.5F), pool);
  EXPECT_LT((found.weights - real.weights).row(0).norm(), 0.15);
  EXPECT_NEAR(found.bias[0], -2, 0.15);
  EXPECT_EQ(found.weights(1, 0), 0);  // A source that misleads is dropped, not turned round.
  EXPECT_GT(found.weights(1, 1), 0.6);
}

TEST(FusionTest, SharpnessUndoesATemperature) {
  std::mt19937 random(4);
  const Matrix logits = Gaussian(4000, 4, random);
  Truth truth = Truth::Zero(4000, 4);
  for (int image = 0; image < truth.rows(); ++image) {
    const Vector odds = (2 * logits.row(image)).array().exp();
    truth(image, std::discrete_distribution(odds.begin(), odds.end())(random)) = kPresent;
  }
  EXPECT_NEAR(FitSharpness(logits, truth), 2, 0.12);
}

struct Notes : Reporter {
  void Note(std::string_view message) override { said.emplace_back(message); }
  std::vector<std::string> said;
};

// A bank of six objects at one scale. Label i shows in all cells of object 2i.
class TrainerTest : public testing::Test {
 protected:
  TrainerTest() {
    FeatureChoice& bank = set_.features.emplace_back();
    bank.spec.set_name(kObjectBank);
    bank.spec.add_windows(1);
    for (int object = 0; object < 6; ++object)
      bank.spec.add_objects(absl::StrCat("object", object));
    bank.filters.setZero(6, kEmbeddingSize);
    bank.columns.resize(kWidth);
    std::iota(bank.columns.begin(), bank.columns.end(), 0);
  }

  Examples Make(int images) {
    Examples examples = {.labels = {"a", "b", "c"},
                         .images = std::vector<fs::path>(images),
                         .digests = Keys(images),
                         .truth = Truth::Zero(images, 3),
                         .features = {Gaussian(images, kWidth, random_)}};
    for (int image = 0; image < images; ++image) {
      examples.truth(image, image % 3) = kPresent;
      examples.features[0]
          .row(image)
          .segment(image % 3 * 2 * kPyramidCells, kPyramidCells)
          .array() += 1;
    }
    examples.features[0] = examples.features[0].array() * 7 + 100;  // Far from standard.
    return examples;
  }

  // The mean score of the right label, on new images.
  float Confidence(const Model& model) {
    const Examples fresh = Make(150);
    float sum = 0;
    for (int image = 0; image < 150; ++image) {
      const Vector values = fresh.features[0](image, model.blocks[0].columns);
      sum += Score(model, {values}).value()[image % 3];
    }
    return sum / 150;
  }

  static constexpr int kWidth = 6 * kPyramidCells;
  std::mt19937 random_{5};
  FeatureSet set_;
  WorkerPool pool_{2};
  Notes notes_;
};

TEST_F(TrainerTest, EveryClassifierLearns) {
  for (const auto& [name, classifier] : ClassifierNames()) {
    ASSERT_OK_AND_ASSIGN(
        const Trained trained,
        Train(Make(120), set_, {.classifier = classifier, .single_label = true}, pool_, notes_));
    ASSERT_OK(CheckModel(trained.model));
    EXPECT_GT(Confidence(trained.model), 0.9) << name;
    EXPECT_TRUE(trained.record.out_of_fold.rowwise().sum().isOnes(1e-4F));
  }
}

TEST_F(TrainerTest, ThreeExamplesALabelAreEnough) {
  ASSERT_OK_AND_ASSIGN(const Trained trained, Train(Make(9), set_, {}, pool_, notes_));
  EXPECT_FALSE(trained.model.manifest.single_label());
  EXPECT_GT(Confidence(trained.model), 0.6);
}

TEST_F(TrainerTest, UnknownIsNotAbsent) {
  Examples examples = Make(240);
  examples.truth.topRows(180) = -examples.truth.topRows(180);  // Three in four go untagged.
  ASSERT_OK_AND_ASSIGN(const Trained trained, Train(examples, set_, {}, pool_, notes_));
  EXPECT_GT(Confidence(trained.model), 0.8);
}

TEST_F(TrainerTest, CompressionKeepsTheObjectsThatMatter) {
  const auto columns = [&](const Compression& compression) {
    return Train(Make(120), set_, {.compression = compression}, pool_, notes_)
        .value()
        .model.blocks[0]
        .columns;
  };
  const auto of_even_objects =
      testing::Each(testing::Truly([](int column) { return column / kPyramidCells % 2 == 0; }));
  EXPECT_THAT(columns({.objects = 3}), testing::AllOf(testing::SizeIs(63), of_even_objects));
  EXPECT_THAT(columns({.values_percent = 10}),
              testing::AllOf(testing::SizeIs(12), of_even_objects));
}

TEST_F(TrainerTest, RareLabelsAreNamedAndLeftOut) {
  ASSERT_OK_AND_ASSIGN(const Trained trained,
                       Train(Make(8), set_, {.single_label = true}, pool_, notes_));
  EXPECT_EQ(trained.model.manifest.labels_size(), 2);
  EXPECT_EQ(trained.record.images.size(), 6);
  EXPECT_THAT(notes_.said, Contains(HasSubstr("\"c\" is on 2 images")));
  EXPECT_THAT(Train(Make(6), set_, {}, pool_, notes_), IsInvalid("--extend"));
  EXPECT_THAT(Train(Make(30), set_, {.classifier = Classifier::kLrgSoftmax}, pool_, notes_),
              IsInvalid("exactly one label"));
}

}  // namespace
}  // namespace tagbank
