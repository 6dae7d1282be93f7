#include "services/reasoner/paper.h"

#include <algorithm>
#include <queue>

namespace tagbank {
namespace {

std::vector<float> Exclude(const RuleGraph& graph, bool gated, absl::Span<const float> before,
                           std::vector<Cause>& causes) {
  std::vector<float> scores(before.begin(), before.end());
  const auto judge = [&](const std::vector<int>& members, bool soft) {
    const int winner = std::ranges::max(members, {}, [&](int label) { return before[label]; });
    if (gated && before[winner] <= kPaperSure) return;
    for (const int loser : members) {
      if (loser == winner) continue;
      scores[loser] = 0;
      causes[loser].loss = {.from = winner, .to = loser, .excludes = true, .soft = soft};
    }
  };
  for (const RuleGraph::SoftRule& rule : graph.soft()) {
    if (rule.exclusive) judge(rule.labels, true);
  }
  for (const std::vector<int>& members : graph.groups()) judge(members, false);
  return scores;
}

// A conclusion never outscores its premise, so taking the highest first settles each label once.
void Infer(const RuleGraph& graph, std::vector<float>& scores, std::vector<Cause>& causes) {
  std::vector<std::vector<const RuleGraph::SoftRule*>> suggestions(graph.size());
  for (const RuleGraph::SoftRule& rule : graph.soft()) {
    if (!rule.exclusive) suggestions[rule.labels[0]].push_back(&rule);
  }
  std::priority_queue<std::pair<float, int>> sure;
  for (int label = 0; label < graph.size(); ++label) sure.emplace(scores[label], label);
  const auto fire = [&](const Link& link, float confidence) {
    const float score = scores[link.from] * confidence;
    if (score <= scores[link.to]) return;
    scores[link.to] = score;
    causes[link.to].gain = link;
    sure.emplace(score, link.to);
  };
  while (!sure.empty() && sure.top().first > kPaperSure) {
    const int premise = sure.top().second;
    sure.pop();
    for (const int conclusion : graph.conclusions(premise))
      fire({.from = premise, .to = conclusion}, 1);
    for (const RuleGraph::SoftRule* rule : suggestions[premise]) {
      fire({.from = premise, .to = rule->labels[1], .soft = true}, rule->confidence);
    }
  }
}

}  // namespace

std::vector<float> ApplyPaperRules(const RuleGraph& graph, bool gated,
                                   absl::Span<const float> before, std::vector<Cause>& causes) {
  std::vector<float> scores = Exclude(graph, gated, before, causes);
  Infer(graph, scores, causes);
  return scores;
}

}  // namespace tagbank
