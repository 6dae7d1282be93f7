#include "services/reasoner/mining/given_rules.h"

#include <algorithm>
#include <map>
#include <set>

#include "services/reasoner/mining/associations.h"

namespace tagbank {
namespace {

// The kept labels that `label` implies with no kept one in between.
std::vector<int> NearestKept(const RuleGraph& graph, const std::vector<std::string>& names,
                             int label) {
  std::vector<int> nearest;
  std::set<int> seen;
  for (std::vector<int> open = {label}; !open.empty();) {
    const int next = open.back();
    open.pop_back();
    for (const int conclusion : graph.conclusions(next)) {
      if (!seen.insert(conclusion).second) continue;
      (names[conclusion].empty() ? open : nearest).push_back(conclusion);
    }
  }
  return nearest;
}

// For each member of a group, the kept labels that stand for it: itself, or those that imply it.
using Deputies = std::map<int, std::vector<std::string>>;

// Deputies of one member do not exclude each other, so only the first of each join the group.
void AddGroup(const Deputies& deputies, Rules& rules) {
  if (deputies.size() < 2) return;
  Exclusion group;
  for (const auto& [member, labels] : deputies) {
    group.labels.push_back(labels.front());
    for (size_t i = 1; i < labels.size(); ++i) {
      for (const auto& [rival, others] : deputies) {
        if (rival == member) continue;
        for (size_t k = 0; k < (rival < member ? others.size() : 1); ++k) {
          rules.exclusive.push_back({.labels = {others[k], labels[i]}});
        }
      }
    }
  }
  rules.exclusive.push_back(std::move(group));
}

auto ColumnOf(const std::string& name, const LabelIndex& labels, const Truth& truth) {
  return truth.col(*labels.Require(name)).array();
}

}  // namespace

Rules ProjectHardRules(const RuleGraph& graph, const std::vector<std::string>& names) {
  Rules rules;
  std::map<int, Deputies> groups;
  for (int label = 0; label < graph.size(); ++label) {
    if (names[label].empty()) continue;
    const std::vector<int> conclusions = NearestKept(graph, names, label);
    for (const int conclusion : conclusions) {
      rules.implies.push_back({.premise = names[label], .conclusion = names[conclusion]});
    }
    for (const RuleGraph::Membership& place : graph.memberships(label)) {
      const auto holds = [&](int conclusion) {
        return std::ranges::binary_search(graph.memberships(conclusion), place);
      };
      if (std::ranges::none_of(conclusions, holds)) {
        groups[place.group][place.member].push_back(names[label]);
      }
    }
  }
  for (const auto& [group, deputies] : groups) AddGroup(deputies, rules);
  return rules;
}

Rules ProjectRules(const RuleGraph& graph, const std::vector<std::string>& names) {
  Rules rules = ProjectHardRules(graph, names);
  for (RuleGraph::SoftRule rule : graph.soft()) {
    std::erase_if(rule.labels, [&](int label) { return names[label].empty(); });
    if (rule.labels.size() < 2) continue;
    AddRules({{.exclusive = rule.exclusive,
               .labels = rule.labels,
               .soft = {.confidence = rule.confidence, .weight = rule.weight}}},
             names, rules);
  }
  return rules;
}

int CountBreaches(const Implication& rule, const LabelIndex& labels, const Truth& truth) {
  return static_cast<int>((ColumnOf(rule.premise, labels, truth) == kPresent &&
                           ColumnOf(rule.conclusion, labels, truth) == kAbsent)
                              .count());
}

int CountBreaches(const Exclusion& rule, const LabelIndex& labels, const Truth& truth) {
  Eigen::ArrayXi present = Eigen::ArrayXi::Zero(truth.rows());
  for (const std::string& name : rule.labels) {
    present += (ColumnOf(name, labels, truth) == kPresent).cast<int>();
  }
  return static_cast<int>((present > 1).count());
}

void Inherit(const Rules& offered, const LabelIndex& labels, const Truth& truth, Rules& rules) {
  const auto consider = [&](const auto& candidates, auto& kept) {
    for (const auto& rule : candidates) {
      if (CountBreaches(rule, labels, truth) > 0) continue;
      kept.push_back(rule);
      if (!RuleGraph::Compile(rules, labels).ok()) kept.pop_back();
    }
  };
  consider(offered.implies, rules.implies);
  consider(offered.exclusive, rules.exclusive);
}

Truth WithoutBreaches(const RuleGraph& graph, const Truth& truth) {
  Truth excused = truth;
  for (int image = 0; image < truth.rows(); ++image) {
    // For each group, the members that are claimed, and by which labels.
    std::map<int, std::multimap<int, int>> claims;
    for (int label = 0; label < graph.size(); ++label) {
      if (truth(image, label) != kPresent) continue;
      for (const int conclusion : graph.implied(label)) {
        if (truth(image, conclusion) != kAbsent) continue;
        excused(image, label) = excused(image, conclusion) = kUnknown;
      }
      for (const auto [group, member] : graph.memberships(label)) {
        claims[group].emplace(member, label);
      }
    }
    for (const auto& [group, claimed] : claims) {
      if (claimed.begin()->first == claimed.rbegin()->first) continue;
      for (const auto& [member, label] : claimed) excused(image, label) = kUnknown;
    }
  }
  return excused;
}

}  // namespace tagbank
