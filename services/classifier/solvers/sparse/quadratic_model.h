// The subproblem of a proximal Newton step: the loss's second-order model on a few blocks, plus the
// penalty, minimised by block descent with Anderson extrapolation.
//
// The gradient is exact, but the Hessian is a sample: an image that is classified with confidence
// adds almost nothing to it, so one such image stands for several. Most are, and the rest fit in
// the cache. Columns are centred under the Hessian's weights, which uncouples them from the bias.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_QUADRATIC_MODEL_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_QUADRATIC_MODEL_H_

#include <hwy/aligned_allocator.h>

#include <vector>

#include "absl/types/span.h"
#include "common/matrix.h"
#include "services/classifier/solvers/sparse/design.h"
#include "services/classifier/solvers/sparse/log_loss.h"

namespace tagbank::sparse {

// One thread's memory for sampled columns, kept from model to model.
class Workspace {
 public:
  // Room for `size` values. What it held is lost.
  float* Reserve(size_t size);

 private:
  hwy::AlignedFreeUniquePtr<float[]> values_;
  size_t size_ = 0;
};

// Where the loss is expanded. `weights` and `gradient` have a row for each feature.
struct Expansion {
  const LogLoss& loss;
  const Matrix& probabilities;
  const Matrix& weights;
  const Matrix& gradient;
  const Vector& bias_gradient;
  // An image is sure to be in the sample if its curvature is over this share of the mean.
  float coarseness = 0;
};

class QuadraticModel {
 public:
  QuadraticModel(const Design& design, absl::Span<const Block> blocks, const Expansion& at,
                 Penalty penalty, Workspace& workspace);

  // Descends until no block's Penalty::Violation is over `tolerance`, or for a limited time.
  void Minimize(float tolerance);

  // The new weights of blocks[index].
  ConstValues Weights(int index) const { return ValuesOf(weights_, parts_[index].rows); }
  Vector BiasChange() const;

 private:
  // A block, or last of all the bias.
  struct Part {
    // Its place in columns_ and in the matrices here.
    Block rows;
    Penalty penalty;
    // A step is the gradient over this. It follows the curvature that earlier steps met.
    float curvature = 0;
  };

  // Returns the roots of the sampled images' weights, and marks the images in `kept`.
  Vector SampleImages(const Expansion& at, Vector& kept);
  // Takes one proximal gradient step, and returns the violation before it.
  float Descend(Part& part);
  float DescendSingle(const Part& part);
  // Moves to the best mix of the latest passes' results, if that is lower.
  void Extrapolate(const Matrix& past_weights, const Matrix& past_effects);
  double Objective(const Matrix& weights, const Matrix& effect) const;

  int outputs_;
  int images_ = 0;
  std::vector<Part> parts_;
  float* columns_ = nullptr;
  Vector means_;
  // Softmax only. An image's Hessian is diag(p) - p p' = A'A, with A = diag(sqrt p) (I - 1 p').
  // These are p, and sqrt p over the root of the share of the Hessian that columns_ carry.
  Matrix probabilities_;
  Matrix root_probabilities_;

  Matrix gradient_;
  Matrix weights_;
  // A columns' (weights_ - the first weights), so the quadratic term is half its squared norm.
  Matrix effect_;

  // Scratch for Descend.
  Matrix slope_;
  Matrix trial_;
  Matrix change_;
  Matrix per_image_;
};

}  // namespace tagbank::sparse

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_QUADRATIC_MODEL_H_
