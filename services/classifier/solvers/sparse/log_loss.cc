#include "services/classifier/solvers/sparse/log_loss.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tagbank::sparse {
namespace {

// Probabilities stop at e^-30. Smaller ones change no sum, and their products would be subnormal
// numbers, which are slow.
constexpr float kLeastLogit = -30;

}  // namespace

LogLoss::LogLoss(std::vector<int> classes, int outputs)
    : classes_(std::move(classes)), outputs_(outputs), counts_(std::max(outputs, 2)) {
  for (int i = 0; std::cmp_less(i, classes_.size()); ++i) {
    if (classes_[i] < 0) continue;
    images_.push_back(i);
    ++counts_[classes_[i]];
  }
}

bool LogLoss::HasTwoClasses() const {
  return std::ranges::count_if(counts_, [](int count) { return count > 0; }) >= 2;
}

Vector LogLoss::PriorLogits() const {
  const Eigen::Map<const Eigen::ArrayXi> counts(counts_.data(), std::ssize(counts_));
  const Vector logs = counts.cast<float>().max(0.5F).log();
  if (outputs_ == 1) return Vector::Constant(1, logs[1] - logs[0]);
  return logs.array() - logs.mean();
}

double LogLoss::At(const Matrix& logits, const Matrix& change, double step) const {
  double sum = 0;
  Eigen::ArrayXd moved(outputs_);
  for (const int i : images_) {
    if (outputs_ == 1) {
      const double wrong = (logits(0, i) + (step * change(0, i))) * (classes_[i] == 1 ? -1 : 1);
      sum += std::max(wrong, 0.0) + std::log(1 + std::exp(-std::abs(wrong)));
    } else {
      moved = logits.col(i).cast<double>() + (step * change.col(i).cast<double>());
      moved -= moved.maxCoeff();
      sum += std::log(moved.exp().sum()) - moved[classes_[i]];
    }
  }
  return sum / std::max<double>(images_.size(), 1);
}

Matrix LogLoss::Probabilities(const Matrix& logits) const {
  if (outputs_ == 1) return (1 + (-logits.array().max(kLeastLogit)).exp()).inverse();
  const Eigen::RowVectorXf largest = logits.colwise().maxCoeff();
  const Matrix powers = (logits.rowwise() - largest).array().max(kLeastLogit).exp();
  const Eigen::RowVectorXf sums = powers.colwise().sum();
  return powers.array().rowwise() / sums.array();
}

Matrix LogLoss::Residuals(const Matrix& probabilities) const {
  Matrix residuals = Matrix::Zero(outputs_, probabilities.cols());
  const float share = 1 / std::max<float>(images_.size(), 1);
  for (int k = 0; k < outputs_; ++k) {
    const int target = outputs_ == 1 ? 1 : k;
    for (const int i : images_) {
      residuals(k, i) = share * (probabilities(k, i) - (classes_[i] == target ? 1.0F : 0.0F));
    }
  }
  return residuals;
}

}  // namespace tagbank::sparse
