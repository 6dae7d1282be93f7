#include "services/reasoner/circuit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "common/truth.h"

namespace tagbank {
namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();
constexpr int kIllegal = -1;

}  // namespace

std::optional<std::vector<EliminationStep>> PlanElimination(absl::Span<const Factor> factors,
                                                            int64_t max_states) {
  std::map<int, std::set<int>> neighbours;
  const auto connect = [&](const std::vector<int>& variables) {
    for (const int variable : variables) {
      neighbours[variable].insert(variables.begin(), variables.end());
      neighbours[variable].erase(variable);
    }
  };
  for (const Factor& factor : factors) connect(factor.variables);
  std::set<std::pair<size_t, int>> queue;
  for (const auto& [variable, others] : neighbours) queue.emplace(others.size(), variable);

  std::vector<EliminationStep> plan;
  while (!queue.empty()) {
    const auto [count, variable] = queue.extract(queue.begin()).value();
    max_states -= int64_t{2} << std::min<size_t>(count, 40);
    if (max_states < 0) return std::nullopt;
    const std::vector<int> others(neighbours[variable].begin(), neighbours[variable].end());
    for (const int other : others) {
      queue.erase({neighbours[other].size(), other});
      neighbours[other].erase(variable);
    }
    connect(others);
    for (const int other : others) queue.emplace(neighbours[other].size(), other);
    plan.push_back({.variable = variable, .neighbours = others});
  }
  return plan;
}

class CircuitBuilder {
 public:
  CircuitBuilder(Circuit& circuit, absl::Span<const Factor> factors,
                 absl::Span<const EliminationStep> plan)
      : circuit_(circuit),
        turn_(circuit.variables_),
        values_(circuit.variables_),
        buckets_(plan.size()) {
    for (int turn = 0; turn < std::ssize(plan); ++turn) turn_[plan[turn].variable] = turn;
    for (const Factor& factor : factors) BucketOf(factor.variables).factors.push_back(&factor);
    for (int turn = 0; turn < std::ssize(plan); ++turn) Eliminate(plan[turn], buckets_[turn]);
  }

 private:
  // What an eliminated variable leaves behind: a value, or kIllegal, for each state of `variables`.
  struct Table {
    const std::vector<int>* variables;
    std::vector<int> values;
  };
  // All that mentions a variable by the time of its turn.
  struct Bucket {
    std::vector<const Factor*> factors;
    std::vector<Table> tables;
  };

  Bucket& BucketOf(const std::vector<int>& variables) {
    return buckets_[turn_[std::ranges::min(variables, {}, [&](int v) { return turn_[v]; })]];
  }

  int StateOf(const std::vector<int>& variables) const {
    int state = 0;
    for (size_t i = 0; i < variables.size(); ++i) state |= values_[variables[i]] << i;
    return state;
  }

  void Eliminate(const EliminationStep& step, const Bucket& bucket) {
    Table table = {.variables = &step.neighbours, .values = {}};
    for (int state = 0; state < 1 << step.neighbours.size(); ++state) {
      for (size_t i = 0; i < step.neighbours.size(); ++i)
        values_[step.neighbours[i]] = (state >> i) & 1;
      const Circuit::Node node = {.first = static_cast<int>(circuit_.terms_.size()),
                                  .second = AddSum(step.variable, 1, bucket),
                                  .end = AddSum(step.variable, 0, bucket)};
      const int value = circuit_.first_node() + static_cast<int>(circuit_.nodes_.size());
      table.values.push_back(node.first == node.end ? kIllegal : value);
      if (node.first != node.end) circuit_.nodes_.push_back(node);
    }
    if (step.neighbours.empty()) {
      circuit_.roots_.push_back(table.values[0]);
    } else {
      BucketOf(step.neighbours).tables.push_back(std::move(table));
    }
  }

  // Appends the terms for one value of the variable, if it is legal. Returns where the terms end.
  int AddSum(int variable, int value, const Bucket& bucket) {
    std::vector<int>& terms = circuit_.terms_;
    const size_t start = terms.size();
    values_[variable] = value;
    terms.push_back(value == 1 ? variable : circuit_.variables_ + variable);
    for (const Factor* factor : bucket.factors) {
      if (((factor->broken >> StateOf(factor->variables)) & 1) == 0) continue;
      const bool hard = factor->penalty == Factor::kHard;
      terms.push_back(hard ? kIllegal : (2 * circuit_.variables_) + factor->penalty);
    }
    for (const Table& table : bucket.tables)
      terms.push_back(table.values[StateOf(*table.variables)]);
    if (std::find(terms.begin() + start, terms.end(), kIllegal) != terms.end()) terms.resize(start);
    return static_cast<int>(terms.size());
  }

  Circuit& circuit_;
  std::vector<int> turn_;
  std::vector<int> values_;  // The assignment in hand.
  std::vector<Bucket> buckets_;
};

Circuit::Circuit(int variables, int penalties, absl::Span<const Factor> factors,
                 absl::Span<const EliminationStep> plan)
    : variables_(variables), penalties_(penalties) {
  const CircuitBuilder builder(*this, factors, plan);
}

Marginals Circuit::Infer(absl::Span<const double> potentials, absl::Span<const double> penalties,
                         absl::Span<const int8_t> known) const {
  std::vector<double> values(first_node() + nodes_.size());
  std::ranges::copy(potentials, values.begin());
  std::ranges::transform(penalties, values.begin() + (2 * variables_), std::negate());
  for (int variable = 0; variable < std::ssize(known); ++variable) {
    if (known[variable] == kUnknown) continue;
    values[known[variable] == kPresent ? variables_ + variable : variable] = kNever;
  }
  const auto sum = [&](int begin, int end) {
    double total = begin == end ? kNever : 0;
    for (int term = begin; term < end; ++term) total += values[terms_[term]];
    return total;
  };
  // The chances of a node's two sums, given its state.
  struct Shares {
    double first;
    double second;
  };
  std::vector<Shares> shares(nodes_.size());
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const double a = sum(nodes_[i].first, nodes_[i].second);
    const double b = sum(nodes_[i].second, nodes_[i].end);
    const auto [low, high] = std::minmax(a, b);
    const double odds = low == kNever ? 0 : std::exp(low - high);
    values[first_node() + i] = odds == 0 ? high : high + std::log(1 + odds);
    const double larger = 1 / (1 + odds);
    shares[i] = a > b ? Shares{larger, larger * odds} : Shares{larger * odds, larger};
  }

  Marginals marginals;
  std::vector<double> chances(values.size());
  for (const int root : roots_) {
    marginals.log_weight += values[root];
    chances[root] = 1;
  }
  for (size_t i = nodes_.size(); i-- > 0;) {
    const Node& node = nodes_[i];
    const double chance = chances[first_node() + i];
    for (int term = node.first; term < node.end; ++term) {
      chances[terms_[term]] += chance * (term < node.second ? shares[i].first : shares[i].second);
    }
  }
  marginals.broken.assign(chances.begin() + (2 * variables_), chances.begin() + first_node());
  chances.resize(variables_);
  marginals.variables = std::move(chances);
  return marginals;
}

}  // namespace tagbank
