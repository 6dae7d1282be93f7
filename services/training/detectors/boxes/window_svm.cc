#include "services/training/detectors/boxes/window_svm.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

namespace tagbank {
namespace {

// The offset is the weight of a constant feature of this size.
constexpr float kConstant = 3;
constexpr float kTolerance = 0.02F;
constexpr int kMostSweeps = 30;
constexpr int kPassesPerSweep = 8;
// How far outside the margin an example is taken to be out of play.
constexpr float kSlack = 0.1F;

// Each row of `examples` has been multiplied by its label.
Vector SolveDual(const Matrix& examples, const Vector& costs) {
  const Vector norms = examples.rowwise().squaredNorm();
  Vector alphas = Vector::Zero(examples.rows());
  Vector gradients(examples.rows());
  Vector weights = Vector::Zero(examples.cols());
  std::mt19937 random(1);
  // Returns the largest violation of the conditions for an optimum.
  const auto pass = [&](std::vector<int>& order) {
    std::ranges::shuffle(order, random);
    float worst = 0;
    for (const int i : order) {
      gradients[i] = examples.row(i).dot(weights) - 1;
      const float alpha = std::clamp(alphas[i] - (gradients[i] / norms[i]), 0.0F, costs[i]);
      if (alpha == alphas[i]) continue;
      worst = std::max(worst, std::abs(gradients[i]));
      weights += (alpha - alphas[i]) * examples.row(i);
      alphas[i] = alpha;
    }
    std::erase_if(order, [&](int i) { return alphas[i] == 0 && gradients[i] > kSlack; });
    return worst;
  };
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    std::vector<int> order(examples.rows());
    std::iota(order.begin(), order.end(), 0);
    if (pass(order) < kTolerance) break;
    for (int i = 0; i < kPassesPerSweep; ++i) pass(order);
  }
  return weights;
}

}  // namespace

RootFilter WindowSvm::Fit(const Costs& costs, int most_negatives) {
  RootFilter filter = {.weights = positives.front()};
  const auto size = std::ssize(filter.weights.values);
  Matrix examples(positives.size() + negatives.size(), size + 1);
  int row = 0;
  for (const HogMap& map : positives) examples.row(row++).head(size) = AsVector(map.values);
  for (const auto& [place, map] : negatives) examples.row(row++).head(size) = AsVector(map.values);
  // All windows are much alike, which would slow the descent: so they are centred.
  const Eigen::RowVectorXf mean = examples.leftCols(size).colwise().mean();
  examples.leftCols(size).rowwise() -= mean;
  examples.col(size).setConstant(kConstant);
  examples.bottomRows(std::ssize(negatives)) *= -1;

  Vector row_costs = Vector::Constant(examples.rows(), costs.negative);
  row_costs.head(std::ssize(positives)).setConstant(costs.positive);
  const Vector weights = SolveDual(examples, row_costs);
  Vector::Map(filter.weights.values.data(), size) = weights.head(size);
  filter.offset = (weights[size] * kConstant) - mean.dot(weights.head(size));

  std::vector<std::pair<float, WindowPlace>> ranked;
  ranked.reserve(negatives.size());
  row = static_cast<int>(positives.size());
  for (const auto& [place, map] : negatives) {
    ranked.emplace_back(-examples.row(row++).dot(weights), place);
  }
  std::ranges::sort(ranked, std::greater());
  for (int i = 0; i < std::ssize(ranked); ++i) {
    if (i >= most_negatives || ranked[i].first < -1 - kSlack) negatives.erase(ranked[i].second);
  }
  return filter;
}

}  // namespace tagbank
