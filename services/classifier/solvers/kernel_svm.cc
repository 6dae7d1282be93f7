#include "services/classifier/solvers/kernel_svm.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "common/product.h"
#include "services/classifier/solvers/smart_sampling.h"

namespace tagbank {
namespace {

constexpr std::array kCosts = {0.3F, 1.0F, 3.0F, 10.0F, 30.0F, 100.0F};
// From this C on, the search ends at the first that is worse than the best.
constexpr float kLeastLastCost = 3;
constexpr float kSearchTolerance = 0.02F;
constexpr float kFinalTolerance = 1e-3F;

// For each label: the known examples outside each fold, and then all of them.
std::vector<std::vector<SvmExample>> TrainingSets(const KernelProblem& problem) {
  std::vector<std::vector<SvmExample>> sets;
  for (int label = 0; label < problem.truth.cols(); ++label) {
    for (int fold = 0; fold <= problem.fold_count; ++fold) {
      std::vector<SvmExample>& examples = sets.emplace_back();
      for (int image = 0; image < problem.truth.rows(); ++image) {
        const int8_t answer = problem.truth(image, label);
        if (answer == kUnknown || problem.folds[image] == fold) continue;
        examples.push_back({.index = image, .target = answer == kPresent ? 1.0F : -1.0F});
      }
    }
  }
  return sets;
}

// The pairs of a present and an absent image in which the present one scores higher.
int64_t OrderedPairs(const Vector& decisions, const Truth& truth, int label) {
  std::vector<float> absent;
  for (int image = 0; image < truth.rows(); ++image) {
    if (truth(image, label) == kAbsent) absent.push_back(decisions[image]);
  }
  std::ranges::sort(absent);
  int64_t pairs = 0;
  for (int image = 0; image < truth.rows(); ++image) {
    if (truth(image, label) != kPresent) continue;
    pairs += std::ranges::lower_bound(absent, decisions[image]) - absent.begin();
  }
  return pairs;
}

struct Choice {
  float cost = 0;
  Vector out_of_fold{};
  int64_t ordered_pairs = 0;
};

Choice ChooseCost(const KernelProblem& problem, int label, std::vector<DualSvm> folds) {
  Choice best;
  Vector decisions(problem.truth.rows());
  for (const float cost : kCosts) {
    for (DualSvm& machine : folds) machine.Solve(cost, kSearchTolerance);
    for (int image = 0; image < decisions.size(); ++image) {
      decisions[image] = folds[problem.folds[image]].Decision(image);
    }
    const int64_t pairs = OrderedPairs(decisions, problem.truth, label);
    // A tie goes to the greater C, whose decisions reach the margins.
    if (pairs >= best.ordered_pairs) {
      best = {.cost = cost, .out_of_fold = decisions, .ordered_pairs = pairs};
    } else if (cost >= kLeastLastCost) {
      break;
    }
  }
  return best;
}

Matrix ToWeights(const Matrix& shares, const std::vector<const Matrix*>& blocks) {
  Matrix weights(shares.rows(), 0);
  for (const Matrix* block : blocks) {
    weights.conservativeResize(Eigen::NoChange, weights.cols() + block->cols());
    weights.rightCols(block->cols()) = Multiply(shares, *block);
  }
  return weights;
}

}  // namespace

KernelFit FitKernelSvm(const KernelProblem& problem) {
  Gram gram(problem.blocks);
  std::vector<std::vector<SvmExample>> sets = TrainingSets(problem);
  if (problem.smart_sampling) {
    SmartSample(sets, gram, problem.pool);
  } else {
    PrepareRows(sets, gram, problem.pool);
  }

  const int labels = static_cast<int>(problem.truth.cols());
  LinearFit fit = {.weights = {},
                   .bias = Vector(labels),
                   .out_of_fold = Matrix(gram.size(), labels),
                   .penalties = std::vector<float>(labels)};
  Matrix shares(labels, gram.size());
  std::atomic<int64_t> used = 0;
  std::atomic<int> unconverged = 0;
  problem.pool.ParallelFor(labels, [&](int label) {
    std::vector<DualSvm> machines;
    machines.reserve(problem.fold_count + 1);
    for (int fold = 0; fold <= problem.fold_count; ++fold) {
      machines.emplace_back(gram, std::move(sets[(label * (problem.fold_count + 1)) + fold]));
    }
    DualSvm whole = std::move(machines.back());
    machines.pop_back();
    const Choice choice = ChooseCost(problem, label, std::move(machines));
    if (!whole.Solve(choice.cost, kFinalTolerance)) ++unconverged;
    shares.row(label) = whole.shares();
    fit.bias[label] = whole.bias();
    fit.out_of_fold.col(label) = choice.out_of_fold;
    fit.penalties[label] = 1 / (choice.cost * static_cast<float>(whole.examples().size()));
    used += std::ssize(whole.examples());
    problem.label_done();
  });
  fit.weights = ToWeights(shares, problem.blocks);
  const auto known = static_cast<double>((problem.truth.array() != kUnknown).count());
  return {.linear = std::move(fit),
          .examples_used = static_cast<double>(used) / known,
          .rows_computed = static_cast<double>(gram.ready_rows()) / gram.size(),
          .unconverged = unconverged};
}

}  // namespace tagbank
