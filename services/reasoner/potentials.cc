#include "services/reasoner/potentials.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "services/reasoner/disjoint_sets.h"

namespace tagbank {
namespace {

constexpr double kLeastChance = 1e-7;

double Total(const std::vector<int>& labels, const std::vector<double>& chances) {
  double total = 0;
  for (const int label : labels) total += chances[label];
  return total;
}

// The chance left for a parent when none of its children is true. It is too small to show in the
// scores, but it lets a sure "animal" outlive the news that the picture has no dog.
double ChanceAlone(double score) { return std::max(0.002, score / (score + (100 * (1 - score)))); }

}  // namespace

double Logit(double score) {
  score = std::clamp(score, kLeastChance, 1 - kLeastChance);
  return std::log(score / (1 - score));
}

Potentials::Potentials(const RuleGraph& graph) {
  DisjointSets trees(graph.size());
  const auto offer = [&](int parent, const std::vector<int>& children) {
    std::vector<int> labels = children;
    if (parent != kAlways) labels.push_back(parent);
    std::set<int> distinct;
    for (const int label : labels) distinct.insert(trees.Find(label));
    const auto refitted = [&](int label) { return graph.refit(label).has_value(); };
    if (distinct.size() < labels.size() || std::ranges::all_of(labels, refitted)) return;
    trees.Join(labels);
    families_.push_back({.parent = parent, .children = children});
  };
  for (const std::vector<int>& members : graph.groups()) {
    const auto candidates = graph.conclusions(members.front());
    const auto* const shared = std::ranges::find_if(candidates, [&](int parent) {
      return std::ranges::all_of(members, [&](int member) {
        return std::ranges::binary_search(graph.conclusions(member), parent);
      });
    });
    offer(shared == candidates.end() ? kAlways : *shared, members);
  }
  for (int label = 0; label < graph.size(); ++label) {
    for (const int conclusion : graph.conclusions(label)) offer(conclusion, {label});
  }
  // A child implies more labels than its parent does.
  std::ranges::stable_sort(families_, {}, [&](const Family& family) {
    return std::ranges::min(family.children | std::views::transform([&](int child) {
                              return graph.implied(child).size();
                            }));
  });
}

void Potentials::MakeRoom(absl::Span<const float> scores, std::vector<double>& chances) const {
  for (const auto& [parent, children] : std::views::reverse(families_)) {
    if (parent == kAlways) continue;
    const double total = std::min(Total(children, chances), 1.0);
    const double needed = total + ((1 - total) * ChanceAlone(scores[parent]));
    chances[parent] = std::clamp(needed, chances[parent], 1 - kLeastChance);
  }
  for (const auto& [parent, children] : families_) {
    const double room = (parent == kAlways ? 1 : chances[parent]) * (1 - kLeastChance);
    const double total = Total(children, chances);
    if (total <= room) continue;
    for (const int child : children) chances[child] *= room / total;
  }
}

std::vector<double> Potentials::For(const RuleGraph& graph, absl::Span<const float> scores,
                                    absl::Span<const float> agreeing) const {
  std::vector<double> chances(agreeing.begin(), agreeing.end());
  for (double& chance : chances) chance = std::clamp(chance, kLeastChance, 1 - kLeastChance);
  MakeRoom(scores, chances);

  std::vector<double> potentials(graph.size());
  for (int label = 0; label < graph.size(); ++label) {
    const std::optional<RuleGraph::Refit>& refit = graph.refit(label);
    potentials[label] = refit ? (refit->scale * Logit(scores[label])) + refit->bias
                              : std::log(chances[label] / (1 - chances[label]));
  }
  for (const auto& [parent, children] : families_) {
    const double whole = parent == kAlways ? 1 : chances[parent];
    const double rest = whole - Total(children, chances);
    for (const int child : children) potentials[child] += std::log((1 - chances[child]) / rest);
    if (parent != kAlways) potentials[parent] += std::log(rest / whole);
  }
  return potentials;
}

}  // namespace tagbank
