#include "services/reasoner/cause.h"

#include <cmath>

#include "absl/strings/str_cat.h"

namespace tagbank {

std::string LinkText(const RuleGraph& graph, int label, const Link& link) {
  const char* const hard = link.excludes ? " excludes " : " implies ";
  const char* const soft = link.excludes ? " speaks against " : " suggests ";
  std::string text =
      absl::StrCat(graph.name(link.from), link.soft ? soft : hard, graph.name(link.to));
  if (link.excludes && link.to != label) {
    absl::StrAppend(&text, ", which ", graph.name(label), " implies");
  }
  return text;
}

Blame::Blame(const RuleGraph& graph) : ties_(graph.size()) {
  const auto add = [&](Link link, float strength) {
    ties_[link.to].push_back({.link = link, .strength = strength});
    if (link.excludes) std::swap(link.from, link.to);
    ties_[link.excludes ? link.to : link.from].push_back({.link = link, .strength = strength});
  };
  for (int label = 0; label < graph.size(); ++label) {
    for (const int conclusion : graph.conclusions(label)) add({.from = label, .to = conclusion}, 1);
  }
  for (const RuleGraph::SoftRule& rule : graph.soft()) {
    rule.ForEachPair([&](int first, int second) {
      add({.from = first, .to = second, .excludes = rule.exclusive, .soft = true},
          1 - std::exp(-rule.weight));
    });
  }
}

Link Blame::For(const RuleGraph& graph, int label, absl::Span<const float> before,
                absl::Span<const float> after) const {
  const bool gained = after[label] > before[label];
  Link best;
  float most = -1;
  const auto weigh = [&](const Link& link, float strength) {
    const int other = link.from == label ? link.to : link.from;
    // The chance that the other label would have the rule broken, were this one to go the other
    // way.
    const bool raises = !link.excludes && link.to == label;
    const float threat = link.from == label ? 1 - after[other] : after[other];
    const float say =
        strength * ((raises == gained ? threat : 0) + std::abs(after[other] - before[other]));
    if (say <= most) return;
    most = say;
    best = link;
  };
  for (const Tie& tie : ties_[label]) weigh(tie.link, tie.strength);
  for (const auto [group, member] : graph.memberships(label)) {
    if (member != label) continue;
    for (const int rival : graph.groups()[group]) {
      if (rival != label) weigh({.from = rival, .to = label, .excludes = true}, 1);
    }
  }
  return best;
}

}  // namespace tagbank
