#include "services/training/extend/few_shot_head.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "absl/base/no_destructor.h"
#include "common/feature_layout.h"
#include "common/product.h"
#include "common/safetensors.h"
#include "common/status.h"

namespace tagbank {
namespace {

// Solves a = sigmoid(-(margin + reach * a)) by bisection: the right side falls as a grows.
double ShareFor(double margin, double reach) {
  double low = 0;
  double high = 1 / (1 + std::exp(margin));
  while ((high - low) * reach > 1e-5) {
    const double middle = (low + high) / 2;
    (middle * (1 + std::exp(margin + (reach * middle))) < 1 ? low : high) = middle;
  }
  return high;
}

}  // namespace

absl::StatusOr<FewShotPrior> FewShotPrior::Parse(std::string_view bytes) {
  ASSIGN_OR_RETURN(const Safetensors file, Safetensors::Parse(bytes));
  FewShotPrior prior;
  ASSIGN_OR_RETURN(const Tensor<float> damping,
                   file.Get<float>("damping", {Safetensors::kAny, kEmbeddingSize}));
  prior.damping_ = Matrix::Map(damping.values.data(), damping.shape[0], kEmbeddingSize);
  RETURN_IF_ERROR(file.Copy("mean", kEmbeddingSize, prior.mean_));
  RETURN_IF_ERROR(file.Copy("boundary", 3, prior.boundary_));
  RETURN_IF_ERROR(file.Copy("log_slope", 3, prior.log_slope_));
  RETURN_IF_ERROR(file.Copy("lone_agreement", 1, prior.lone_agreement_));
  RETURN_IF_ERROR(file.Copy("pliancy", 1, prior.pliancy_));
  RETURN_IF_ERROR(file.Copy("threshold", 1, prior.threshold_));
  return prior;
}

const FewShotPrior& FewShotPrior::Default() {
  // The file is part of the program, so a fault in it is ours, and aborts.
  static const absl::NoDestructor<FewShotPrior> prior(Parse(FewShotFile()).value());
  return *prior;
}

Matrix FewShotPrior::Damp(const Matrix& embeddings) const {
  const Matrix centered = embeddings.rowwise() - AsVector(mean_).transpose();
  return centered - Multiply(MultiplyRows(centered, damping_), damping_);
}

Vector FewShotPrior::Undamp(const Vector& weights) const {
  return weights - damping_.transpose() * (damping_ * weights);
}

FewShotHead FewShotPrior::HeadFor(const Matrix& examples) const {
  const auto count = static_cast<float>(examples.rows());
  const Vector mean = examples.colwise().mean();
  const float length = std::max(mean.norm(), 1e-6F);
  const float own = examples.squaredNorm() / count;
  const float agreement =
      count > 1 ? ((count * mean.squaredNorm()) - own) / (count - 1) : lone_agreement_[0] * own;
  // Examples that point apart give no ground to expect less than a typical photo's response.
  const float expected = std::max(0.0F, agreement / length);
  const Eigen::Vector3f traits(1, expected, 1 / count);
  const float slope = std::exp(traits.dot(AsVector(log_slope_)));
  return {.weights = slope / length * mean,
          .bias = -slope * traits.dot(AsVector(boundary_)),
          .flattery = slope * (length - expected)};
}

// Coordinate ascent on the dual: d = pliancy * sum of y a z, where each a = sigmoid(-margin).
Vector Correction(const Matrix& damped, const std::vector<Verdict>& verdicts, float pliancy) {
  constexpr int kMaxPasses = 200;
  constexpr double kTolerance = 1e-3;  // In logits.
  Vector change = Vector::Zero(damped.cols());
  std::vector<double> shares(verdicts.size());
  std::vector<size_t> order(verdicts.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(verdicts.size());
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    // In a fixed order, a folder of similar pictures takes many times the passes.
    std::ranges::shuffle(order, random);
    double largest_step = 0;
    for (const size_t i : order) {
      const auto z = damped.row(verdicts[i].picture);
      const double sign = verdicts[i].present ? 1 : -1;
      const double reach = pliancy * z.squaredNorm();
      const double margin = (sign * (verdicts[i].logit + z.dot(change))) - (reach * shares[i]);
      const double step = ShareFor(margin, reach) - shares[i];
      shares[i] += step;
      change += static_cast<float>(pliancy * sign * step) * z;
      largest_step = std::max(largest_step, std::abs(step) * reach);
    }
    if (largest_step < kTolerance) break;
  }
  return change;
}

}  // namespace tagbank
