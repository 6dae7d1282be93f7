#include "services/reasoner/model_reasoner.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "common/status.h"

namespace tagbank {
namespace {

constexpr std::string_view kFile = "rules.yaml";

}  // namespace

absl::Status CheckRules(const Model& model) {
  ASSIGN_OR_RETURN(const LabelIndex labels, LabelIndex::Of(model.manifest));
  ASSIGN_OR_RETURN(const Rules rules, InContext(kFile, ParseRules(model.rules)));
  return InContext(kFile, RuleGraph::Compile(rules, labels).status());
}

ModelReasoner::ModelReasoner(LabelIndex labels, Rules rules, RuleGraph graph,
                             std::vector<float> thresholds)
    : labels_(std::move(labels)),
      rules_(std::move(rules)),
      reasoner_(std::move(graph)),
      thresholds_(std::move(thresholds)) {}

absl::StatusOr<ModelReasoner> ModelReasoner::Compile(LabelIndex labels, Rules rules,
                                                     std::vector<float> thresholds) {
  ASSIGN_OR_RETURN(RuleGraph graph, RuleGraph::Compile(rules, labels));
  return ModelReasoner(std::move(labels), std::move(rules), std::move(graph),
                       std::move(thresholds));
}

absl::StatusOr<ModelReasoner> ModelReasoner::For(const std::shared_ptr<const Model>& model) {
  absl::StatusOr<ModelReasoner> reasoner = [&]() -> absl::StatusOr<ModelReasoner> {
    ASSIGN_OR_RETURN(LabelIndex labels, LabelIndex::Of(model->manifest));
    ASSIGN_OR_RETURN(Rules rules, InContext(kFile, ParseRules(model->rules)));
    std::vector<float> thresholds;
    for (const v1::LabelSpec& label : model->manifest.labels()) {
      thresholds.push_back(ThresholdOf(label));
    }
    return InContext(kFile, Compile(std::move(labels), std::move(rules), std::move(thresholds)));
  }();
  if (!reasoner.ok()) return absl::FailedPreconditionError(reasoner.status().message());
  return reasoner;
}

absl::StatusOr<ModelReasoner> ModelReasoner::ForLabels(const std::vector<std::string>& names) {
  ASSIGN_OR_RETURN(LabelIndex labels, LabelIndex::Of(names));
  return Compile(std::move(labels), {}, std::vector(names.size(), ThresholdOf(v1::LabelSpec())));
}

absl::StatusOr<ModelReasoner> ModelReasoner::With(const Rules& added) const {
  return Compile(labels_, MergeRules(rules_, added), thresholds_);
}

std::vector<int> Ranking(const RuleGraph& graph, const Reasoning& reasoning) {
  std::vector<int> by_score(graph.size());
  std::iota(by_score.begin(), by_score.end(), 0);
  std::ranges::stable_sort(by_score, std::greater(),
                           [&](int label) { return reasoning.scores[label]; });
  std::vector<int> ranking;
  std::vector<bool> ranked(graph.size());
  for (const int label : by_score) {
    if (!reasoning.accepted[label]) {
      ranking.push_back(label);
      continue;
    }
    const auto start = std::ssize(ranking);
    for (const int implied : graph.implied(label)) {
      if (!reasoning.accepted[implied] || ranked[implied]) continue;
      ranked[implied] = true;
      ranking.push_back(implied);
    }
    // A label implies more than any of its parents does.
    std::ranges::stable_sort(ranking.begin() + start, ranking.end(), {},
                             [&](int added) { return graph.implied(added).size(); });
  }
  return ranking;
}

}  // namespace tagbank
