#include "services/classifier/solvers/gram.h"

#include <algorithm>

#include "common/product.h"

namespace tagbank {

Gram::Gram(std::vector<const Matrix*> blocks)
    : blocks_(std::move(blocks)),
      products_(blocks_.front()->rows(), blocks_.front()->rows()),
      ready_(products_.rows()) {}

int Gram::ready_rows() const {
  return static_cast<int>(std::count(ready_.begin(), ready_.end(), true));
}

void Gram::Prepare(const std::vector<bool>& wanted, WorkerPool& pool) {
  std::vector<int> missing;
  for (int i = 0; i < size(); ++i) {
    if (!ready_[i]) missing.push_back(i);
  }
  const auto rest = std::ranges::stable_partition(missing, [&](int i) { return wanted[i]; });
  const int count = static_cast<int>(missing.size() - rest.size());
  constexpr int kBand = 256;
  pool.ParallelFor((count + kBand - 1) / kBand, [&](int index) {
    const int first = index * kBand;
    const auto examples = absl::MakeConstSpan(missing).subspan(first);
    const Matrix band = Band(examples, std::min(kBand, count - first));
    for (int i = 0; i < band.rows(); ++i) {
      for (int j = i; j < band.cols(); ++j) {
        products_(examples[i], examples[j]) = products_(examples[j], examples[i]) = band(i, j);
      }
    }
  });
  for (int i = 0; i < count; ++i) ready_[missing[i]] = true;
}

Matrix Gram::Band(absl::Span<const int> examples, int count) const {
  // Scattered rows are gathered a few columns at a time, so that the copy stays small.
  constexpr Eigen::Index kPanel = 1024;
  Matrix band = Matrix::Zero(count, std::ssize(examples));
  Matrix panel;
  for (const Matrix* block : blocks_) {
    for (Eigen::Index first = 0; first < block->cols(); first += kPanel) {
      panel.resize(band.cols(), std::min(kPanel, block->cols() - first));
      for (int i = 0; i < panel.rows(); ++i) {
        panel.row(i) = block->row(examples[i]).segment(first, panel.cols());
      }
      band += MultiplyRows(panel.topRows(count), panel);
    }
  }
  return band;
}

}  // namespace tagbank
