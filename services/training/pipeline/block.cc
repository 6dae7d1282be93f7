#include "services/training/pipeline/block.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/pick.h"

namespace tagbank {
namespace {

// The `count` of `candidates` that have the largest `sizes`, ascending.
std::vector<int> Largest(std::vector<int> candidates, const Vector& sizes, size_t count) {
  std::ranges::stable_sort(candidates, std::greater(), [&](int i) { return sizes[i]; });
  candidates.resize(std::min(count, candidates.size()));
  std::ranges::sort(candidates);
  return candidates;
}

}  // namespace

Block::Block(FeatureChoice feature, Matrix values, std::optional<double> kernel_weight)
    : feature_(std::move(feature)), values_(std::move(values)) {
  const auto images = static_cast<double>(values_.rows());
  Eigen::RowVectorXd sums = Eigen::RowVectorXd::Zero(values_.cols());
  for (const auto row : values_.rowwise()) sums += row.cast<double>();
  means_ = (sums / images).cast<float>();
  Eigen::RowVectorXd squares = Eigen::RowVectorXd::Zero(values_.cols());
  for (auto row : values_.rowwise()) {
    row -= means_.transpose();
    squares += row.cast<double>().cwiseAbs2();
  }
  if (kernel_weight) {
    const double variance = std::max(squares.sum() / images / *kernel_weight, 1e-20);
    deviations_.setConstant(values_.cols(), static_cast<float>(std::sqrt(variance)));
  } else {
    // A few images say little about a column's spread, so it starts from that of the average
    // column.
    constexpr double kBorrowedImages = 5;
    const double borrowed = std::max(kBorrowedImages * squares.mean() / images, 1e-20);
    deviations_ = ((squares.array() + borrowed) / (images + kBorrowedImages)).sqrt().cast<float>();
  }
  values_.array().rowwise() /= deviations_.transpose().array();
}

std::vector<int> Block::GroupStarts() const {
  const std::vector<int32_t>& columns = feature_.columns;
  const int scales = feature_.spec.windows_size();
  std::vector<int> starts;
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (i == 0 || feature_.spec.objects().empty() ||
        BankValueAt(columns[i], scales).object != BankValueAt(columns[i - 1], scales).object) {
      starts.push_back(i);
    }
  }
  starts.push_back(static_cast<int>(columns.size()));
  return starts;
}

void Block::Compress(const Matrix& weights, const Compression& compression) {
  if (feature_.spec.objects().empty()) return;
  // Each label has one vote, so that none is left without its own evidence.
  const Matrix votes =
      weights.cwiseAbs().rowwise().sum().cwiseMax(1e-20F).cwiseInverse().asDiagonal() * weights;
  const Vector value_sizes = votes.colwise().norm();
  const std::vector<int> starts = GroupStarts();
  std::vector<int> objects(starts.size() - 1);
  std::iota(objects.begin(), objects.end(), 0);
  if (compression.objects > 0) {
    Vector sizes(objects.size());
    for (const int object : objects) {
      sizes[object] =
          value_sizes.segment(starts[object], starts[object + 1] - starts[object]).sum();
    }
    objects = Largest(objects, sizes, compression.objects);
  }
  std::vector<int> kept;
  for (const int object : objects) {
    for (int i = starts[object]; i < starts[object + 1]; ++i) kept.push_back(i);
  }
  if (compression.values_percent > 0) {
    // Where a sparse fit used fewer values than are allowed, the rest would be chosen by chance.
    if (value_sizes.maxCoeff() > 0) std::erase_if(kept, [&](int i) { return value_sizes[i] == 0; });
    const double allowed = compression.values_percent / 100 * static_cast<double>(values_.cols());
    kept = Largest(kept, value_sizes, std::max<size_t>(1, static_cast<size_t>(allowed)));
  }
  feature_.columns = Pick(feature_.columns, kept);
  values_ = values_(Eigen::placeholders::all, kept).eval();
  means_ = means_(kept).eval();
  deviations_ = deviations_(kept).eval();
}

FeatureBlock Block::Finish(const Matrix& weights) const {
  std::vector<int> read;
  for (int i = 0; i < weights.cols(); ++i) {
    if ((weights.col(i).array() != 0).any()) read.push_back(i);
  }
  FeatureBlock block;
  block.filters = feature_.filters;
  block.columns = Pick(feature_.columns, read);
  const Vector center = means_(read);
  block.center.assign(center.begin(), center.end());
  for (int label = 0; label < weights.rows(); ++label) {
    const Vector row = weights(label, read).transpose().cwiseQuotient(deviations_(read));
    block.weights.AddRow(row);
  }
  return block;
}

}  // namespace tagbank
