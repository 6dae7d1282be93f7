#include "services/classifier/solvers/sparse/sparse_fit.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "services/classifier/solvers/sparse/solver.h"

namespace tagbank {
namespace {

using sparse::Design;
using sparse::LogLoss;
using sparse::Solver;

// The path falls from the lambda that leaves no weight by this factor a step. That lambda is not
// tried: with a few examples its loss is often the least, but it ranks nothing.
constexpr float kPathFactor = 0.5;
constexpr int kPathSteps = 10;
// A path ends after this many steps in a row that did not lower the held-out loss by this share.
constexpr int kPatience = 2;
constexpr double kLeastGain = 0.01;
// See Stop::kOptimal.
constexpr float kTolerance = 0.05;
// Enough to run the shared product at full speed.
constexpr int kLabelsAtOnce = 16;

// One classifier's way down the lambdas: a solver without each fold, and one with all images.
class Path {
 public:
  // The classifier's outputs are the labels from `first_label` on. `classes` is as for LogLoss.
  Path(const Design& design, const LinearProblem& problem, const std::vector<int>& classes,
       int first_label, int outputs)
      : problem_(problem), first_label_(first_label) {
    for (int fold = 0; fold < problem.fold_count; ++fold) {
      std::vector<int> training = classes;
      for (size_t i = 0; i < classes.size(); ++i) {
        if (problem.folds[i] == fold) training[i] = -1;
      }
      const LogLoss& loss =
          solvers_.emplace_back(design, LogLoss(std::move(training), outputs)).loss();
      // How a class fares that the solver never saw says nothing about lambda.
      std::vector<int> held_out = classes;
      for (size_t i = 0; i < classes.size(); ++i) {
        if (problem.folds[i] != fold || (classes[i] >= 0 && loss.CountOf(classes[i]) == 0)) {
          held_out[i] = -1;
        }
      }
      held_out_.emplace_back(std::move(held_out), outputs);
    }
    solvers_.emplace_back(design, LogLoss(classes, outputs));
  }

  bool done() const { return steps_ == kPathSteps || misses_ == kPatience; }

  void ListSolvers(std::vector<Solver*>& list) {
    for (Solver& solver : solvers_) list.push_back(&solver);
  }

  void LowerLambda() {
    const Solver& whole = solvers_.back();
    const float lambda = kPathFactor * (steps_++ == 0 ? whole.LargestLambda() : whole.lambda());
    for (Solver& solver : solvers_) solver.set_lambda(lambda);
  }

  // Puts the solvers' results in `fit` if they are the best so far.
  void Judge(LinearFit& fit) {
    double loss = 0;
    for (size_t fold = 0; fold < held_out_.size(); ++fold) {
      loss += held_out_[fold].At(solvers_[fold].logits()) *
              static_cast<double>(held_out_[fold].images().size());
    }
    if (loss < (1 - kLeastGain) * best_loss_) {
      best_loss_ = loss;
      misses_ = 0;
      Record(fit);
    } else {
      ++misses_;
    }
    if (!done()) return;
    for (int k = 0; k < solvers_.back().loss().outputs(); ++k) problem_.label_done();
  }

 private:
  void Record(LinearFit& fit) const {
    const Solver& whole = solvers_.back();
    const int outputs = whole.loss().outputs();
    fit.weights.middleRows(first_label_, outputs) = whole.weights().transpose();
    fit.bias.segment(first_label_, outputs) = whole.bias();
    std::fill_n(fit.penalties.begin() + first_label_, outputs, whole.lambda());
    for (int i = 0; i < fit.out_of_fold.rows(); ++i) {
      fit.out_of_fold.row(i).segment(first_label_, outputs) =
          solvers_[problem_.folds[i]].logits().col(i);
    }
  }

  const LinearProblem& problem_;
  int first_label_;
  std::vector<Solver> solvers_;
  std::vector<LogLoss> held_out_;
  int steps_ = 0;
  int misses_ = 0;
  double best_loss_ = std::numeric_limits<double>::infinity();
};

void Follow(std::vector<Path>& paths, WorkerPool& pool, LinearFit& fit) {
  while (true) {
    std::vector<Path*> running;
    std::vector<Solver*> solvers;
    for (Path& path : paths) {
      if (path.done()) continue;
      running.push_back(&path);
      path.ListSolvers(solvers);
    }
    if (running.empty()) return;
    Solver::Refresh(solvers, pool);
    for (Path* path : running) path->LowerLambda();
    Solver::Solve(solvers, kTolerance, pool);
    for (Path* path : running) path->Judge(fit);
  }
}

LinearFit EmptyFit(const LinearProblem& problem) {
  const Eigen::Index labels = problem.truth.cols();
  return {.weights = Matrix::Zero(labels, problem.features.cols()),
          .bias = Vector::Zero(labels),
          .out_of_fold = Matrix::Zero(problem.features.rows(), labels),
          .penalties = std::vector<float>(labels)};
}

}  // namespace

LinearFit FitSparse(Sparsity sparsity, const LinearProblem& problem) {
  static_assert(kPresent == 1 && kAbsent == 0 && kUnknown < 0, "These are LogLoss's classes.");
  const Design design(problem.features, problem.group_starts, sparsity);
  LinearFit fit = EmptyFit(problem);
  const int labels = static_cast<int>(problem.truth.cols());
  for (int first = 0; first < labels; first += kLabelsAtOnce) {
    std::vector<Path> paths;
    for (int label = first; label < std::min(first + kLabelsAtOnce, labels); ++label) {
      const auto column = problem.truth.col(label);
      paths.emplace_back(design, problem, std::vector<int>(column.begin(), column.end()), label, 1);
    }
    Follow(paths, problem.pool, fit);
  }
  return fit;
}

LinearFit FitGroupSoftmax(const LinearProblem& problem) {
  const int labels = static_cast<int>(problem.truth.cols());
  CHECK_GE(labels, 2);
  std::vector<int> classes(problem.truth.rows());
  for (int i = 0; i < problem.truth.rows(); ++i) {
    CHECK_EQ((problem.truth.row(i).array() == kPresent).count(), 1);
    problem.truth.row(i).maxCoeff(&classes[i]);
  }
  const Design design(problem.features, problem.group_starts, Sparsity::kGroups);
  LinearFit fit = EmptyFit(problem);
  std::vector<Path> paths;
  paths.emplace_back(design, problem, classes, 0, labels);
  Follow(paths, problem.pool, fit);
  return fit;
}

}  // namespace tagbank
