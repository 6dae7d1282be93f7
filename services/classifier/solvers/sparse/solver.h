// Minimises mean log loss + lambda * penalty by proximal Newton steps on a working set of blocks.
//
// Only the gradient over all features can show that no other block belongs in the set. Reading them
// all is the dearest step, so many solvers run side by side and get it from one matrix product.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_SOLVER_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_SOLVER_H_

#include <vector>

#include "absl/types/span.h"
#include "common/matrix.h"
#include "common/worker_pool.h"
#include "services/classifier/solvers/sparse/design.h"
#include "services/classifier/solvers/sparse/log_loss.h"
#include "services/classifier/solvers/sparse/quadratic_model.h"

namespace tagbank::sparse {

enum class Stop : uint8_t {
  // No block's Penalty::Violation, nor the bias's gradient, is over tolerance * lambda.
  kOptimal,
  // The images have under two classes, so there is no optimum. The bias is the prior.
  kOneClass,
  // Rounding errors or the limit on rounds came first. The weights are the best found.
  kStalled,
};

class Solver {
 public:
  // Starts from zero weights. `design` must outlive the solver.
  Solver(const Design& design, LogLoss loss);

  // The solvers given to these two must share a design.
  // Brings their gradients up to date.
  static void Refresh(absl::Span<Solver* const> solvers, WorkerPool& pool);
  // Takes each from where it is to the optimum for its lambda.
  static void Solve(absl::Span<Solver* const> solvers, float tolerance, WorkerPool& pool);

  // Within 1% above the least lambda at which all weights are zero. Call it after Refresh, and
  // before Solve.
  float LargestLambda() const;
  void set_lambda(float lambda) { lambda_ = lambda; }
  float lambda() const { return lambda_; }

  const LogLoss& loss() const { return loss_; }
  // A row for each feature, a column for each output.
  const Matrix& weights() const { return weights_; }
  const Vector& bias() const { return bias_; }
  // A row for each output, a column for each image (left out or not), and padding.
  const Matrix& logits() const { return logits_; }
  // Why the last Solve ended.
  Stop stop() const { return stop_; }

 private:
  struct Selection {
    std::vector<Block> blocks;
    // The largest among the blocks looked at, and the bias.
    float violation = 0;
  };

  // Of `among`, the blocks in use and those nearest to entering: as many again, and at least
  // `columns` columns, while their Penalty::Excess is over `least_excess`.
  Selection Select(absl::Span<const Block> among, Penalty penalty, int columns,
                   float least_excess) const;
  // Solves on a new working set. Returns false, with stop_ set, when there is no more to do.
  bool Advance(float tolerance, Workspace& workspace);
  // Returns false if no step lowers the objective.
  bool NewtonStep(absl::Span<const Block> blocks, Penalty penalty, float tolerance,
                  Workspace& workspace);
  void UpdateResiduals();
  Shape ShapeOf(Block block) const;

  const Design& design_;
  LogLoss loss_;
  float lambda_ = 0;
  // The lambda of the last working set.
  float reached_ = 0;
  float coarseness_;
  Stop stop_ = Stop::kStalled;

  Matrix weights_;
  Vector bias_;
  Matrix logits_;
  Matrix probabilities_;
  Matrix residuals_;
  Vector bias_gradient_;
  // Up to date for every feature if `fresh_`, and else only for the working set.
  Matrix gradient_;
  bool fresh_ = false;
};

}  // namespace tagbank::sparse

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_SOLVER_H_
