#include "services/classifier/solvers/dual_svm.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace tagbank {
namespace {

// The weight of the penalty on the squared imbalance. More would couple the shares, and slow the
// descent; less would slow the bias.
constexpr float kStiffness = 0.1F;
constexpr int kMaxPasses = 5000;

}  // namespace

DualSvm::DualSvm(const Gram& gram, std::vector<SvmExample> examples)
    : gram_(&gram),
      examples_(std::move(examples)),
      shares_(Eigen::RowVectorXf::Zero(gram.size())),
      values_(shares_) {}

bool DualSvm::Solve(float cost, float tolerance) {
  std::minstd_rand random(examples_.size());
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    // In a fixed order, descent on correlated examples is many times slower.
    std::ranges::shuffle(examples_, random);
    const float violation = Pass(cost);
    if (violation < tolerance && std::abs(imbalance_) < tolerance) return true;
    // The multiplier moves once the shares have nearly settled for its present value.
    if (violation < std::max<double>(tolerance, std::abs(imbalance_))) {
      bias_ += kStiffness * imbalance_;
    }
  }
  return false;
}

float DualSvm::Pass(float cost) {
  float violation = 0;
  for (const auto [index, target] : examples_) {
    const float shortfall = 1 - (target * Decision(index));
    const float before = target * shares_[index];
    if (shortfall > 0 ? before >= cost : before <= 0) continue;
    violation = std::max(violation, std::abs(shortfall));
    const auto row = gram_->row(index);
    const float after = std::clamp(before + (shortfall / (row[index] + kStiffness)), 0.0F, cost);
    const float step = target * (after - before);
    shares_[index] = target * after;
    values_ += step * row;
    imbalance_ += step;
    bias_ += kStiffness * step;
  }
  return violation;
}

}  // namespace tagbank
