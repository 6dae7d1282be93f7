#include "services/reasoner/reasoner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/status.h"
#include "common/truth.h"
#include "services/reasoner/consistency.h"
#include "services/reasoner/paper.h"

namespace tagbank {
namespace {

absl::Status CheckInput(const RuleGraph& graph, absl::Span<const float> scores,
                        absl::Span<const float> thresholds) {
  if (std::ssize(scores) != graph.size() || std::ssize(thresholds) != graph.size()) {
    return Invalid("got ", scores.size(), " scores and ", thresholds.size(), " thresholds for ",
                   graph.size(), " labels");
  }
  for (int label = 0; label < graph.size(); ++label) {
    if (std::isnan(scores[label]) || scores[label] < 0 || scores[label] > 1) {
      return Invalid("the score of \"", graph.name(label), "\" is ", scores[label],
                     "; it must be in [0, 1]");
    }
    if (std::isnan(thresholds[label])) {
      return Invalid("the threshold of \"", graph.name(label), "\" is not a number");
    }
  }
  return absl::OkStatus();
}

void Impose(absl::Span<const int8_t> known, std::vector<float>& scores) {
  for (size_t label = 0; label < known.size(); ++label) {
    if (known[label] != kUnknown) scores[label] = known[label] == kPresent ? 1 : 0;
  }
}

}  // namespace

Reasoner::Reasoner(RuleGraph graph)
    : graph_(std::move(graph)), joint_(graph_), potentials_(graph_), blame_(graph_) {
  for (const RuleGraph::SoftRule& rule : graph_.soft()) weights_.push_back(rule.weight);
}

absl::StatusOr<Reasoning> Reasoner::Reason(const Question& question) const {
  const auto& [scores, thresholds, known, mode] = question;
  RETURN_IF_ERROR(CheckInput(graph_, scores, thresholds));
  if (!known.empty() && known.size() != scores.size())
    return Invalid("what is known must cover every label");
  std::vector<Cause> causes(graph_.size());
  Reasoning result;
  if (mode == ReasoningMode::kJoint) {
    std::vector<Cause> forced(known.size());
    std::vector<int8_t> settled;
    if (!known.empty()) {
      ASSIGN_OR_RETURN(settled, Consequences(graph_, known, forced));
    }
    result.scores = Infer(scores, settled, causes);
    for (size_t label = 0; label < settled.size(); ++label) {
      if (settled[label] != kUnknown) causes[label] = forced[label];
    }
    result.accepted = Accept(graph_, result.scores, thresholds, settled, causes);
  } else {
    result.scores.assign(scores.begin(), scores.end());
    Impose(known, result.scores);
    if (mode != ReasoningMode::kNone) {
      result.scores =
          ApplyPaperRules(graph_, mode == ReasoningMode::kPaper2011, result.scores, causes);
      Impose(known, result.scores);
    }
    for (int label = 0; label < graph_.size(); ++label) {
      result.accepted.push_back(result.scores[label] >= thresholds[label]);
    }
  }
  result.changes = Trace(question, result, causes);
  return result;
}

std::vector<float> Reasoner::Infer(absl::Span<const float> before, absl::Span<const int8_t> settled,
                                   std::vector<Cause>& causes) const {
  std::vector<float> scores = Reconcile(graph_, before, causes);
  const Marginals marginals =
      joint_.Infer(potentials_.For(graph_, before, scores), weights_, settled);
  for (int label = 0; label < graph_.size(); ++label) {
    if (joint_.covers(label)) scores[label] = static_cast<float>(marginals.variables[label]);
  }
  Impose(settled, scores);
  return joint_.exact() ? scores : Reconcile(graph_, scores, causes);
}

std::vector<LabelChange> Reasoner::Trace(const Question& question, const Reasoning& result,
                                         const std::vector<Cause>& causes) const {
  using Effect = LabelChange::Effect;
  std::vector<LabelChange> changes;
  for (int label = 0; label < graph_.size(); ++label) {
    const float before = question.scores[label];
    const float rise = result.scores[label] - before;
    const bool flipped = result.accepted[label] != (before >= question.thresholds[label]);
    if (!flipped && std::abs(rise) < kLeastTracedChange) continue;
    const bool gained = flipped ? result.accepted[label] : rise > 0;
    const Effect gain = flipped ? Effect::kAdded : Effect::kRaised;
    const Effect loss = flipped ? Effect::kRemoved : Effect::kLowered;
    std::string rule = gained ? "known to be true" : "known to be false";
    if (question.known.empty() || question.known[label] == kUnknown) {
      const Link& link = gained ? causes[label].gain : causes[label].loss;
      rule = LinkText(graph_, label,
                      link ? link : blame_.For(graph_, label, question.scores, result.scores));
    }
    changes.push_back({.label = label,
                       .effect = gained ? gain : loss,
                       .rule = std::move(rule),
                       .score_before = before});
  }
  return changes;
}

}  // namespace tagbank
