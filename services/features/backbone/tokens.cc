#include "services/features/backbone/tokens.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace tagbank {
namespace {

using Values = Eigen::Array<float, 1, Eigen::Dynamic>;

// How much more it costs to move a token for each factor in the attention that its inputs get.
constexpr float kAttentionPower = 1.5F;

// Gives each point the number of its cluster, in the order of the clusters' first points. Each step
// joins the two whose union adds least to the weighted sum of squared distances from the means.
std::vector<int> Cluster(Matrix costs, Values weights, int clusters) {
  constexpr float kNever = std::numeric_limits<float>::infinity();
  const int size = static_cast<int>(weights.size());
  // Of each cluster: the best one to join, and the cost of that.
  std::vector<int> partners(size);
  Values least(size);
  const auto find_partner = [&](int i) { least[i] = costs.row(i).minCoeff(&partners[i]); };
  for (int i = 0; i < size; ++i) {
    costs.row(i).array() *= weights[i] * weights / (weights[i] + weights);
    costs(i, i) = kNever;
    find_partner(i);
  }

  std::vector<int> joined(size);
  std::iota(joined.begin(), joined.end(), 0);
  for (int left = size; left > clusters; --left) {
    int best = 0;
    const float cost = least.minCoeff(&best);
    const int a = std::min(best, partners[best]);
    const int b = std::max(best, partners[best]);
    // The formula of Lance and Williams. Costs that are kNever stay so.
    const Values to_union = (((weights[a] + weights) * costs.row(a).array()) +
                             ((weights[b] + weights) * costs.row(b).array()) - (weights * cost)) /
                            (weights[a] + weights[b] + weights);
    costs.row(a) = to_union;
    costs.col(a) = to_union;
    costs.col(b).setConstant(kNever);
    weights[a] += weights[b];
    least[b] = kNever;
    joined[b] = a;
    for (int i = 0; i < size; ++i) {
      if (joined[i] == i && (i == a || partners[i] == a || partners[i] == b)) find_partner(i);
    }
  }
  int next = 0;
  for (int i = 0; i < size; ++i) joined[i] = joined[i] == i ? next++ : joined[joined[i]];
  return joined;
}

}  // namespace

Tokens::Tokens(Matrix inputs)
    : state(std::move(inputs)), counts(size(), 1), attention(size(), 0), of_input(size()) {
  std::iota(of_input.begin(), of_input.end(), 0);
}

void Tokens::Merge(int keep, Matrix distances) {
  // A floor, so that no weight is zero.
  const Values noticed = Values::Map(attention.data(), size()).max(1e-6F);
  // Only damaged weights give such values.
  if (!std::isfinite(distances.sum() + noticed.sum())) return;
  const auto inputs = Values::Map(counts.data(), size());
  const std::vector<int> cluster =
      Cluster(std::move(distances), inputs * (noticed / inputs).pow(kAttentionPower), keep);

  // A mean of unlike vectors is shorter than they are, which would let later layers outweigh it.
  Matrix sums = Matrix::Zero(keep, state.cols());
  std::vector<float> lengths(keep);
  std::vector<float> new_counts(keep);
  std::vector<float> new_attention(keep);
  for (int token = 0; token < size(); ++token) {
    sums.row(cluster[token]) += noticed[token] * state.row(token);
    lengths[cluster[token]] += noticed[token] * state.row(token).norm();
    new_counts[cluster[token]] += counts[token];
    new_attention[cluster[token]] += noticed[token];
  }
  for (int i = 0; i < keep; ++i) sums.row(i) *= lengths[i] / new_attention[i] / sums.row(i).norm();
  state = std::move(sums);
  counts = std::move(new_counts);
  attention = std::move(new_attention);
  for (int& token : of_input) token = cluster[token];
}

}  // namespace tagbank
