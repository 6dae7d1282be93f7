#include "services/classifier/solvers/sparse/solver.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <utility>

#include "absl/log/check.h"
#include "common/product.h"

namespace tagbank::sparse {
namespace {

constexpr int kMostRounds = 100;
constexpr int kMostNewtonSteps = 30;
constexpr int kMostHalvings = 20;
// The least numbers of unused columns that a working set and a Newton step take in.
constexpr int kSpareColumns = 600;
constexpr int kEnteringColumns = 100;
// Their gradients must be within these shares of lambda of entering.
constexpr float kSpareMargin = 0.3;
constexpr float kEnteringMargin = 0.05;
// A far smaller lambda is approached by this factor a round, which keeps working sets small.
constexpr float kApproach = 0.4;
constexpr float kApproachTolerance = 0.1;
// A Newton step's model, and a working set, are solved until the violation is down to these shares.
constexpr float kForcing = 0.3;
constexpr float kRoundForcing = 0.02;
// See Expansion::coarseness.
constexpr float kCoarseness = 1;
// The columns in one thread's piece of the full gradient.
constexpr int kStripe = 2048;

}  // namespace

Solver::Solver(const Design& design, LogLoss loss)
    : design_(design),
      loss_(std::move(loss)),
      // A few images are not worth sampling.
      coarseness_(kCoarseness * std::min(1.0F, static_cast<float>(loss_.images().size()) / 1000)),
      weights_(Matrix::Zero(design.features().cols(), loss_.outputs())),
      bias_(loss_.PriorLogits()),
      logits_(bias_.replicate(1, design.padded_images())),
      gradient_(weights_.rows(), weights_.cols()) {
  UpdateResiduals();
}

void Solver::Refresh(absl::Span<Solver* const> solvers, WorkerPool& pool) {
  std::vector<Solver*> stale;
  for (Solver* solver : solvers) {
    if (!std::exchange(solver->fresh_, true)) stale.push_back(solver);
  }
  if (stale.empty()) return;
  const Matrix& features = stale[0]->design_.features();
  const int outputs = stale[0]->loss_.outputs();
  Matrix residuals(std::ssize(stale) * outputs, features.rows());
  for (int s = 0; s < std::ssize(stale); ++s) {
    residuals.middleRows(s * outputs, outputs) = stale[s]->residuals_.leftCols(features.rows());
  }
  const int columns = static_cast<int>(features.cols());
  pool.ParallelFor((columns + kStripe - 1) / kStripe, [&](int stripe) {
    const int first = stripe * kStripe;
    const int count = std::min(kStripe, columns - first);
    const Matrix product = Multiply(residuals, features.middleCols(first, count));
    for (int s = 0; s < std::ssize(stale); ++s) {
      stale[s]->gradient_.middleRows(first, count) =
          product.middleRows(s * outputs, outputs).transpose();
    }
  });
}

void Solver::Solve(absl::Span<Solver* const> solvers, float tolerance, WorkerPool& pool) {
  std::vector<Solver*> running;
  for (Solver* solver : solvers) {
    CHECK_GT(solver->lambda_, 0);
    solver->stop_ = solver->loss_.HasTwoClasses() ? Stop::kStalled : Stop::kOneClass;
    if (solver->stop_ != Stop::kOneClass) running.push_back(solver);
  }
  std::vector<Workspace> workspaces(pool.size());
  for (int round = 0; round < kMostRounds && !running.empty(); ++round) {
    Refresh(running, pool);
    std::atomic<size_t> next = 0;
    pool.ParallelFor(pool.size(), [&](int thread) {
      for (size_t s = next++; s < running.size(); s = next++) {
        if (!running[s]->Advance(tolerance, workspaces[thread])) running[s] = nullptr;
      }
    });
    std::erase(running, nullptr);
  }
}

float Solver::LargestLambda() const {
  CHECK(fresh_);
  float lambda = 1e-6;
  for (const Block block : design_.blocks()) {
    while (design_.PenaltyAt(lambda).Excess(ValuesOf(gradient_, block)) > 0) lambda *= 1.01F;
  }
  return lambda;
}

Solver::Selection Solver::Select(absl::Span<const Block> among, Penalty penalty, int columns,
                                 float least_excess) const {
  Selection selection{.blocks = {}, .violation = bias_gradient_.cwiseAbs().maxCoeff()};
  std::vector<std::pair<float, Block>> unused;
  int64_t unused_columns = 0;
  for (const Block block : among) {
    const ConstValues weights = ValuesOf(weights_, block);
    const ConstValues gradient = ValuesOf(gradient_, block);
    if (std::any_of(weights.data(), weights.data() + weights.size(),
                    [](float weight) { return weight != 0; })) {
      selection.blocks.push_back(block);
      selection.violation = std::max(selection.violation, penalty.Violation(weights, gradient));
    } else if (const float excess = penalty.Excess(gradient); excess > least_excess) {
      unused.emplace_back(excess, block);
      unused_columns += block.size;
      selection.violation = std::max(selection.violation, excess);
    }
  }
  if (unused.empty()) return selection;

  const size_t for_columns = 1 + (columns * unused.size() / unused_columns);
  const size_t count = std::min(unused.size(), std::max(selection.blocks.size(), for_columns));
  std::ranges::nth_element(unused, unused.begin() + count - 1, std::greater(),
                           &std::pair<float, Block>::first);
  for (size_t b = 0; b < count; ++b) selection.blocks.push_back(unused[b].second);
  std::ranges::sort(selection.blocks, {}, &Block::start);
  return selection;
}

bool Solver::Advance(float tolerance, Workspace& workspace) {
  if (reached_ == 0) reached_ = LargestLambda();
  reached_ = std::max(lambda_, reached_ * kApproach);
  const bool approaching = reached_ > lambda_;
  const Penalty penalty = design_.PenaltyAt(reached_);
  const Selection working =
      Select(design_.blocks(), penalty, kSpareColumns, -kSpareMargin * reached_);
  const float allowed = (approaching ? kApproachTolerance : tolerance) * reached_;
  if (working.violation <= allowed) {
    if (!approaching) stop_ = Stop::kOptimal;
    return approaching;
  }

  // Going a little further than needed often saves a round.
  const float goal =
      approaching ? allowed : std::max(0.7F * allowed, kRoundForcing * working.violation);
  for (int step = 0; step < kMostNewtonSteps; ++step) {
    const Selection moving =
        Select(working.blocks, penalty, kEnteringColumns, -kEnteringMargin * reached_);
    if (moving.violation <= goal) break;
    if (!NewtonStep(moving.blocks, penalty, std::max(goal / 2, kForcing * moving.violation),
                    workspace)) {
      return step > 0 || approaching;
    }
    for (const Block block : working.blocks) {
      Correlate(ShapeOf(block), design_.Columns(block), residuals_.data(),
                MutableValuesOf(gradient_, block).data());
    }
  }
  return true;
}

bool Solver::NewtonStep(absl::Span<const Block> blocks, Penalty penalty, float tolerance,
                        Workspace& workspace) {
  QuadraticModel model(design_, blocks,
                       {.loss = loss_,
                        .probabilities = probabilities_,
                        .weights = weights_,
                        .gradient = gradient_,
                        .bias_gradient = bias_gradient_,
                        .coarseness = coarseness_},
                       penalty, workspace);
  model.Minimize(tolerance);

  const Vector bias_change = model.BiasChange();
  Matrix logit_change = bias_change.replicate(1, logits_.cols());
  std::vector<Eigen::ArrayXf> changes;
  double penalty_change = 0;
  for (int b = 0; b < std::ssize(blocks); ++b) {
    const ConstValues weights = ValuesOf(weights_, blocks[b]);
    changes.emplace_back(model.Weights(b) - weights);
    penalty_change += penalty.Of(model.Weights(b)) - penalty.Of(weights);
    Accumulate(ShapeOf(blocks[b]), design_.Columns(blocks[b]), changes[b].data(),
               logit_change.data());
  }
  const double promised =
      penalty_change + residuals_.cast<double>().cwiseProduct(logit_change.cast<double>()).sum();

  // Armijo's rule. The penalty is convex, so part of a step costs at most that part of its change.
  const double loss = loss_.At(logits_);
  float step = 1;
  for (int halving = 0; promised < 0 && halving < kMostHalvings; ++halving, step /= 2) {
    const double gained = loss_.At(logits_, logit_change, step) - loss + (step * penalty_change);
    if (gained <= 0.1 * step * promised) {
      for (size_t b = 0; b < blocks.size(); ++b) {
        MutableValuesOf(weights_, blocks[b]) += step * changes[b];
      }
      bias_ += step * bias_change;
      logits_ += step * logit_change;
      UpdateResiduals();
      return true;
    }
    // The sample may have missed curvature.
    if (halving == 0) coarseness_ *= 0.7F;
  }
  return false;
}

void Solver::UpdateResiduals() {
  probabilities_ = loss_.Probabilities(logits_);
  residuals_ = loss_.Residuals(probabilities_);
  bias_gradient_ = residuals_.rowwise().sum();
  fresh_ = false;
}

Shape Solver::ShapeOf(Block block) const {
  return {.columns = block.size, .images = design_.padded_images(), .outputs = loss_.outputs()};
}

}  // namespace tagbank::sparse
