#include "services/classifier/solvers/sparse/design.h"

#include <algorithm>
#include <cstddef>

#include "absl/log/check.h"

namespace tagbank::sparse {
namespace {

// Columns that are transposed together.
constexpr int kTile = 4;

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
      transposed_((features.cols() + kTile - 1) / kTile) {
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
  for (int tile = block.start / kTile; tile * kTile < block.start + block.size; ++tile) {
    std::call_once(transposed_[tile], &Design::Transpose, this, tile);
  }
  return columns_.get() + (static_cast<size_t>(block.start) * padded_images());
}

void Design::Transpose(int tile) const {
  const Eigen::Index first = static_cast<Eigen::Index>(tile) * kTile;
  const Eigen::Index count = std::min<Eigen::Index>(kTile, features_.cols() - first);
  Eigen::Map<Matrix> out(columns_.get() + (first * padded_images()), count, padded_images());
  out.rightCols(padded_images() - features_.rows()).setZero();
  for (Eigen::Index i = 0; i < features_.rows(); ++i) {
    for (Eigen::Index j = 0; j < count; ++j) out(j, i) = features_(i, first + j);
  }
}

}  // namespace tagbank::sparse
