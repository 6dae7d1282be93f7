#include "services/reasoner/model_reasoner.h"

#include "common/label_index.h"
#include "common/rules.h"
#include "common/status.h"

namespace tagbank {
namespace {

absl::StatusOr<RuleGraph> GraphOf(const Model& model) {
  constexpr std::string_view kFile = "rules.yaml";
  ASSIGN_OR_RETURN(const LabelIndex labels, LabelIndex::Of(model.manifest));
  ASSIGN_OR_RETURN(const Rules rules, InContext(kFile, ParseRules(model.rules)));
  return InContext(kFile, RuleGraph::Compile(rules, labels));
}

}  // namespace

absl::Status CheckRules(const Model& model) { return GraphOf(model).status(); }

absl::StatusOr<ModelReasoner> ModelReasoner::For(const std::shared_ptr<const Model>& model) {
  absl::StatusOr<RuleGraph> graph = GraphOf(*model);
  if (!graph.ok()) return absl::FailedPreconditionError(graph.status().message());
  std::vector<float> thresholds;
  for (const v1::LabelSpec& label : model->manifest.labels()) {
    thresholds.push_back(ThresholdOf(label));
  }
  return ModelReasoner(*std::move(graph), std::move(thresholds));
}

}  // namespace tagbank
