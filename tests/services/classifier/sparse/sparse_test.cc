#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <random>
#include <tuple>
#include <vector>

#include "services/classifier/solvers/sparse/kernels.h"
#include "services/classifier/solvers/sparse/solver.h"
#include "services/classifier/solvers/sparse/sparse_fit.h"

namespace tagbank::sparse {
namespace {

// Groups of unlike sizes, whose columns are strongly correlated. Group c tells of class c. One
// column is a copy of its neighbour, and one is zero.
struct Scenes {
  Scenes(int images, int class_count) : truth(Truth::Zero(images, class_count)) {
    for (int g = 0; g < 30; ++g) starts.push_back(starts.back() + 1 + ((g + 5) % 9));
    std::mt19937 random(images);
    std::normal_distribution<float> normal;
    features.resize(images, starts.back());
    for (int i = 0; i < images; ++i) {
      classes.push_back(i % class_count);
      truth(i, classes[i]) = kPresent;
      folds.push_back(i / class_count % 3);
      for (int g = 0; g < 30; ++g) {
        const float shared = normal(random) + (g == classes[i] ? 4.0F : 0.0F);
        for (int j = starts[g]; j < starts[g + 1]; ++j) {
          features(i, j) = (0.7F * shared) + (0.3F * normal(random));
        }
      }
    }
    features.rowwise() -= features.colwise().mean().eval();
    features.col(1) = features.col(0);
    features.col(2).setZero();
  }

  LinearProblem Problem(WorkerPool& pool) const {
    return {.features = features,
            .group_starts = starts,
            .truth = truth,
            .folds = folds,
            .fold_count = 3,
            .pool = pool};
  }

  Matrix features;
  Truth truth;
  std::vector<int> starts = {0};
  std::vector<int> classes;
  std::vector<int> folds;
};

// The mean loss's gradient, a row for each output. The last column is the bias's.
Eigen::MatrixXd Gradient(const Scenes& scenes, const std::vector<int>& classes,
                         const Matrix& weights, const Vector& bias) {
  Eigen::MatrixXd gradient = Eigen::MatrixXd::Zero(weights.rows(), weights.cols() + 1);
  const Eigen::MatrixXd exact = weights.cast<double>();
  int count = 0;
  for (int i = 0; i < scenes.features.rows(); ++i) {
    if (classes[i] < 0) continue;
    ++count;
    const Eigen::VectorXd x = scenes.features.row(i).cast<double>();
    Eigen::VectorXd error = ((exact * x) + bias.cast<double>()).array().exp();
    if (bias.size() == 1) {
      error[0] = (error[0] / (1 + error[0])) - classes[i];
    } else {
      error /= error.sum();
      error[classes[i]] -= 1;
    }
    gradient.leftCols(x.size()) += error * x.transpose();
    gradient.col(x.size()) += error;
  }
  return gradient / count;
}

// How far the optimality conditions are from holding, as a share of lambda.
double Violation(const Scenes& scenes, const std::vector<int>& classes, Sparsity sparsity,
                 double lambda, const Matrix& weights, const Vector& bias) {
  const Eigen::MatrixXd gradient = Gradient(scenes, classes, weights, bias) / lambda;
  const double l1 = sparsity == Sparsity::kBoth ? 0.5 : (sparsity == Sparsity::kValues ? 1 : 0);
  double worst = gradient.rightCols(1).cwiseAbs().maxCoeff();
  for (size_t g = 0; g + 1 < scenes.starts.size(); ++g) {
    const int size = scenes.starts[g + 1] - scenes.starts[g];
    const Eigen::MatrixXd w = weights.middleCols(scenes.starts[g], size).cast<double>();
    Eigen::MatrixXd rest = gradient.middleCols(scenes.starts[g], size);
    const double root = std::sqrt(w.size());
    if (w.norm() > 0) rest += (1 - l1) * root * w / w.norm();
    for (int j = 0; j < w.size(); ++j) {
      rest(j) += w(j) == 0 ? -std::clamp(rest(j), -l1, l1) : std::copysign(l1, w(j));
    }
    worst = std::max(worst, l1 == 1 ? rest.cwiseAbs().maxCoeff()
                                    : (rest.norm() / root) - (w.norm() > 0 ? 0 : 1 - l1));
  }
  return worst;
}

std::vector<int> ClassesOf(const Truth& truth, int label) {
  return {truth.col(label).begin(), truth.col(label).end()};
}

TEST(KernelsTest, MatchEigenAtEveryTileRemainder) {
  for (int columns = 1; columns <= 9; ++columns) {
    for (int outputs = 1; outputs <= 7; ++outputs) {
      const Shape shape{.columns = columns, .images = 48, .outputs = outputs};
      const Matrix values = Matrix::Random(columns, shape.images);
      Matrix per_image = Matrix::Random(outputs, shape.images);
      Matrix per_column(columns, outputs);
      Correlate(shape, values.data(), per_image.data(), per_column.data());
      EXPECT_LT((per_column - (values * per_image.transpose())).norm(), 1e-4);
      const Matrix expected = per_image + (per_column.transpose() * values);
      Accumulate(shape, values.data(), per_column.data(), per_image.data());
      EXPECT_TRUE(per_image.isApprox(expected, 1e-5));
    }
  }
}

// The sparsity, the number of images and the number of outputs.
class OptimalityTest : public testing::TestWithParam<std::tuple<Sparsity, int, int>> {};

TEST_P(OptimalityTest, HoldsAlongAPathWithImagesLeftOut) {
  const auto [sparsity, images, outputs] = GetParam();
  const Scenes scenes(images, 4);
  std::vector<int> classes = outputs == 1 ? ClassesOf(scenes.truth, 0) : scenes.classes;
  for (int i = 5; i < images; i += 7) classes[i] = -1;
  WorkerPool pool(1);
  const Design design(scenes.features, scenes.starts, sparsity);
  Solver solver(design, LogLoss(classes, outputs));
  Solver::Refresh({&solver}, pool);
  const float largest = solver.LargestLambda();
  for (const float share : {1.0F, 0.95F, 0.3F, 0.005F, 0.1F}) {
    SCOPED_TRACE(share);
    solver.set_lambda(share * largest);
    Solver::Solve({&solver}, 1e-3, pool);
    EXPECT_EQ(solver.stop(), Stop::kOptimal);
    EXPECT_EQ(solver.weights().isZero(0), share == 1);
    EXPECT_LT(Violation(scenes, classes, sparsity, solver.lambda(), solver.weights().transpose(),
                        solver.bias()),
              1.5e-3);
  }
}

INSTANTIATE_TEST_SUITE_P(All, OptimalityTest,
                         testing::Combine(testing::Values(Sparsity::kValues, Sparsity::kGroups,
                                                          Sparsity::kBoth),
                                          testing::Values(9, 64, 1001), testing::Values(1, 4)));

TEST(SolverTest, SaysWhenItStopsShort) {
  const Scenes scenes(64, 4);
  WorkerPool pool(1);
  const Design design(scenes.features, scenes.starts, Sparsity::kGroups);
  Solver solver(design, LogLoss(ClassesOf(scenes.truth, 0), 1));
  Solver one_class(design, LogLoss(std::vector<int>(64, 0), 1));
  solver.set_lambda(0.01);
  one_class.set_lambda(0.01);
  Solver::Solve({&solver, &one_class}, 1e-12, pool);
  EXPECT_EQ(solver.stop(), Stop::kStalled);
  EXPECT_LT(Violation(scenes, ClassesOf(scenes.truth, 0), Sparsity::kGroups, 0.01,
                      solver.weights().transpose(), solver.bias()),
            1e-3);
  EXPECT_EQ(one_class.stop(), Stop::kOneClass);
  EXPECT_FLOAT_EQ(one_class.bias()[0], std::log(0.5F / 64));
}

class FitSparseTest : public testing::TestWithParam<Sparsity> {
 protected:
  WorkerPool pool_{2};
};

TEST_P(FitSparseTest, IsOptimalOnKnownImagesForMoreLabelsThanOneBatch) {
  Scenes scenes(180, 18);
  for (int i = 0; i < 180; i += 7) scenes.truth.row(i).setConstant(kUnknown);
  std::atomic<int> done = 0;
  LinearProblem problem = scenes.Problem(pool_);
  problem.label_done = [&] { ++done; };
  const LinearFit fit = FitSparse(GetParam(), problem);
  EXPECT_EQ(done, 18);
  for (int label = 0; label < 18; ++label) {
    EXPECT_LT(Violation(scenes, ClassesOf(scenes.truth, label), GetParam(), fit.penalties[label],
                        fit.weights.row(label), fit.bias.segment(label, 1)),
              0.051);
    int strongest = 0;
    fit.weights.row(label).maxCoeff(&strongest);
    EXPECT_EQ(std::ranges::upper_bound(scenes.starts, strongest) - scenes.starts.begin(),
              label + 1);
  }
  WorkerPool one_thread(1);
  EXPECT_TRUE(FitSparse(GetParam(), scenes.Problem(one_thread)).weights == fit.weights);
}

TEST_P(FitSparseTest, LearnsFromThreeExamples) {
  Scenes scenes(200, 2);
  for (int i = 6; i < 200; i += 2) scenes.truth(i, 0) = kUnknown;
  const LinearFit fit = FitSparse(GetParam(), scenes.Problem(pool_));
  const Vector scores = scenes.features * fit.weights.row(0).transpose();
  int ordered = 0;
  for (int i = 6; i < 200; i += 2) ordered += scores[i] > scores[i + 1] ? 1 : 0;
  EXPECT_GE(ordered, 88);
}

TEST_P(FitSparseTest, CopesWithAFoldThatHoldsEveryExample) {
  Scenes scenes(60, 2);
  for (int i = 0; i < 60; i += 2) scenes.folds[i] = 0;
  const LinearFit fit = FitSparse(GetParam(), scenes.Problem(pool_));
  EXPECT_TRUE(fit.out_of_fold.allFinite());
  EXPECT_FLOAT_EQ(fit.out_of_fold(0, 0), std::log(0.5F / 20));
  EXPECT_GT(fit.weights.row(0).head(scenes.starts[1]).sum(), 0);
}

TEST_P(FitSparseTest, GivesThePriorWhenFeaturesAreAllZero) {
  Scenes scenes(60, 4);
  scenes.features.setZero();
  const LinearFit fit = FitSparse(GetParam(), scenes.Problem(pool_));
  EXPECT_TRUE(fit.weights.isZero(0));
  EXPECT_NEAR(fit.bias[0], std::log(1.0 / 3), 1e-4);
  EXPECT_NEAR(fit.out_of_fold(0, 0), std::log(1.0 / 3), 1e-4);
}

INSTANTIATE_TEST_SUITE_P(All, FitSparseTest,
                         testing::Values(Sparsity::kValues, Sparsity::kGroups, Sparsity::kBoth));

TEST(FitGroupSoftmaxTest, IsOptimalAndSharesObjectsThoughAFoldLacksAClass) {
  Scenes scenes(150, 5);
  for (int i = 4; i < 150; i += 5) scenes.folds[i] = 0;
  WorkerPool pool(2);
  const LinearFit fit = FitGroupSoftmax(scenes.Problem(pool));
  EXPECT_LT(
      Violation(scenes, scenes.classes, Sparsity::kGroups, fit.penalties[0], fit.weights, fit.bias),
      0.051);
  const Eigen::ArrayXi users = (fit.weights.array() != 0).cast<int>().colwise().sum();
  EXPECT_TRUE((users == 0 || users == 5).all());
  ASSERT_TRUE(fit.out_of_fold.allFinite());
  int right = 0;
  for (int i = 0; i < 150; ++i) {
    int best = 0;
    fit.out_of_fold.row(i).maxCoeff(&best);
    right += best == scenes.classes[i] ? 1 : 0;
  }
  // The fifth class's 30 images are scored by a model that never saw it.
  EXPECT_GE(right, 108);
  EXPECT_LE(right, 120);
}

}  // namespace
}  // namespace tagbank::sparse
