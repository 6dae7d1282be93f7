#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_GRAM_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_GRAM_H_

#include <vector>

#include "common/matrix.h"
#include "common/worker_pool.h"

namespace tagbank {

// The examples' dot products, summed over blocks of features: a sum of kernels. Rows are computed
// when they are asked for, and reuse what earlier rows hold by symmetry.
class Gram {
 public:
  // Each of the `blocks`, which must outlive this, has a row for each example.
  explicit Gram(std::vector<const Matrix*> blocks);

  int size() const { return static_cast<int>(ready_.size()); }
  int ready_rows() const;

  // Computes the rows for which `wanted` is true. Few large requests are faster than many small.
  void Prepare(const std::vector<bool>& wanted, WorkerPool& pool);
  // The row must have been prepared.
  auto row(int example) const { return products_.row(example); }

 private:
  // The products of the first `count` of `examples` with all of them.
  Matrix Band(absl::Span<const int> examples, int count) const;

  std::vector<const Matrix*> blocks_;
  Matrix products_;
  std::vector<bool> ready_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_GRAM_H_
