#include "services/reasoner/joint_model.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "services/reasoner/disjoint_sets.h"

namespace tagbank {
namespace {

constexpr uint8_t kFirstWithoutSecond = 1 << 0b01;
constexpr uint8_t kBoth = 1 << 0b11;
// Over (a, b, c): broken unless c = a + b.
constexpr uint8_t kNotTheSum = 0xFF ^ (1 << 0b000) ^ (1 << 0b101) ^ (1 << 0b110);

// A group is a chain of new variables, each the sum of the members so far. That costs the same for
// each member however many there are, where ruling out each pair would tie all of them together.
void AddGroup(const RuleGraph& graph, std::vector<int> members, int& variables,
              std::vector<Factor>& factors) {
  // Relatives go side by side, so that the chain enters each branch of a hierarchy once.
  std::map<int, std::vector<std::pair<size_t, int>>> lineages;
  for (const int member : members) {
    for (const int label : graph.implied(member)) {
      lineages[member].emplace_back(graph.implied(label).size(), label);
    }
    std::ranges::sort(lineages[member]);
  }
  std::ranges::sort(members, [&](int a, int b) { return lineages[a] < lineages[b]; });
  int so_far = members.front();
  for (size_t i = 1; i + 1 < members.size(); ++i) {
    factors.push_back({.variables = {so_far, members[i], variables}, .broken = kNotTheSum});
    so_far = variables++;
  }
  if (members.size() > 1)
    factors.push_back({.variables = {so_far, members.back()}, .broken = kBoth});
}

void AddSoftRules(const RuleGraph& graph, std::vector<Factor>& factors) {
  std::vector<int> order(graph.soft().size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int i) { return graph.soft()[i].confidence; });
  for (const int index : order) {
    const RuleGraph::SoftRule& rule = graph.soft()[index];
    rule.ForEachPair([&](int first, int second) {
      factors.push_back({.variables = {first, second},
                         .broken = rule.exclusive ? kBoth : kFirstWithoutSecond,
                         .penalty = index});
    });
  }
}

// Cuts one component's factors down to a start of them that is within the limit.
std::vector<EliminationStep> PlanWithinLimit(std::vector<Factor>& factors, int variables) {
  const int64_t limit =
      JointModel::kStatesPerComponent + (int64_t{JointModel::kStatesPerVariable} * variables);
  if (auto plan = PlanElimination(factors, limit)) return *std::move(plan);
  std::vector<EliminationStep> best;
  size_t fitting = 0;
  for (size_t too_many = factors.size(); too_many - fitting > 1;) {
    const size_t count = std::midpoint(fitting, too_many);
    if (auto plan = PlanElimination(absl::MakeSpan(factors).first(count), limit)) {
      fitting = count;
      best = *std::move(plan);
    } else {
      too_many = count;
    }
  }
  factors.resize(fitting);
  return best;
}

}  // namespace

JointModel::JointModel(const RuleGraph& graph) : covered_(graph.size()) {
  int variables = graph.size();
  std::vector<Factor> factors;
  for (const std::vector<int>& members : graph.groups())
    AddGroup(graph, members, variables, factors);
  // Each label's first conclusion comes before any second one: the first ones alone form trees.
  for (const bool first : {true, false}) {
    for (int label = 0; label < graph.size(); ++label) {
      for (const int conclusion : graph.conclusions(label)) {
        if (first != (conclusion == graph.conclusions(label).front())) continue;
        factors.push_back({.variables = {label, conclusion}, .broken = kFirstWithoutSecond});
      }
    }
  }
  AddSoftRules(graph, factors);

  DisjointSets sets(variables);
  for (const Factor& factor : factors) sets.Join(factor.variables);
  std::vector<int> sizes(variables);
  for (int variable = 0; variable < variables; ++variable) ++sizes[sets.Find(variable)];
  std::map<int, std::vector<Factor>> components;
  for (Factor& factor : factors)
    components[sets.Find(factor.variables[0])].push_back(std::move(factor));

  std::vector<Factor> kept;
  std::vector<EliminationStep> plan;
  for (auto& [root, component] : components) {
    std::ranges::move(PlanWithinLimit(component, sizes[root]), std::back_inserter(plan));
    std::ranges::move(component, std::back_inserter(kept));
  }
  exact_ = kept.size() == factors.size();
  for (const EliminationStep& step : plan) {
    if (step.variable < graph.size()) covered_[step.variable] = true;
  }
  circuit_ = Circuit(variables, static_cast<int>(graph.soft().size()), kept, plan);
}

}  // namespace tagbank
