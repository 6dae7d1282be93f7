// The features as the sparse solvers read them: in blocks that enter or leave a model whole.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_DESIGN_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_DESIGN_H_

#include <hwy/aligned_allocator.h>

#include <mutex>
#include <vector>

#include "absl/types/span.h"
#include "common/matrix.h"
#include "services/classifier/solvers/sparse/kernels.h"
#include "services/classifier/solvers/sparse/penalty.h"
#include "services/classifier/solvers/sparse/sparse_fit.h"

namespace tagbank::sparse {

struct Block {
  int start = 0;
  int size = 0;
};

// Thread-safe. `features` must outlive it.
class Design {
 public:
  // The blocks are the groups, or with Sparsity::kValues the single columns.
  Design(const Matrix& features, absl::Span<const int> group_starts, Sparsity sparsity);

  const Matrix& features() const { return features_; }
  int padded_images() const { return Padded(static_cast<int>(features_.rows())); }
  const std::vector<Block>& blocks() const { return blocks_; }
  Penalty PenaltyAt(float lambda) const { return unit_penalty_.Times(lambda); }

  // The columns of one of blocks(), each of padded_images() values. They are transposed on first
  // use, so the many that no solver wants take no memory.
  const float* Columns(Block block) const;

 private:
  const Matrix& features_;
  Penalty unit_penalty_;
  std::vector<Block> blocks_;
  hwy::AlignedFreeUniquePtr<float[]> columns_;
  // By a block's first column.
  mutable std::vector<std::once_flag> transposed_;
};

// A block's part of a matrix that has a row for each feature.
inline ConstValues ValuesOf(const Matrix& matrix, Block block) {
  return {matrix.data() + (block.start * matrix.cols()), block.size * matrix.cols()};
}
inline Values MutableValuesOf(Matrix& matrix, Block block) {
  return {matrix.data() + (block.start * matrix.cols()), block.size * matrix.cols()};
}

}  // namespace tagbank::sparse

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_DESIGN_H_
