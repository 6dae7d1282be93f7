#include "services/classifier/solvers/sparse/design.h"

#include <algorithm>
#include <cstddef>

#include "absl/log/check.h"

namespace tagbank::sparse {
namespace {

Penalty UnitPenalty(Sparsity sparsity) {
  if (sparsity == Sparsity::kValues) return {.values = 1};
  if (sparsity == Sparsity::kGroups) return {.groups = 1};
  return {.values = 0.5, .groups = 0.5};
}

}  // namespace

Design::Design(const Matrix& features, absl::Span<const int> group_starts, Sparsity sparsity)
    : features_(features),
      unit_penalty_(UnitPenalty(sparsity)),
      columns_(hwy::AllocateAligned<float>(features.cols() * padded_images())),
      transposed_(features.cols()) {
  CHECK(columns_ != nullptr);
  if (sparsity == Sparsity::kValues) {
    for (int j = 0; j < features.cols(); ++j) blocks_.push_back({.start = j, .size = 1});
    return;
  }
  CHECK(!group_starts.empty() && group_starts.back() == features.cols());
  for (size_t g = 0; g + 1 < group_starts.size(); ++g) {
    const int size = group_starts[g + 1] - group_starts[g];
    if (size > 0) blocks_.push_back({.start = group_starts[g], .size = size});
  }
}

const float* Design::Columns(Block block) const {
  float* columns = columns_.get() + (static_cast<size_t>(block.start) * padded_images());
  std::call_once(transposed_[block.start], [&] {
    Eigen::Map<Matrix> out(columns, block.size, padded_images());
    out.rightCols(padded_images() - features_.rows()).setZero();
    // A cache line of each column at a time.
    for (Eigen::Index first = 0; first < features_.rows(); first += kPadding) {
      const Eigen::Index count = std::min<Eigen::Index>(kPadding, features_.rows() - first);
      out.middleCols(first, count) =
          features_.block(first, block.start, count, block.size).transpose();
    }
  });
  return columns;
}

}  // namespace tagbank::sparse
