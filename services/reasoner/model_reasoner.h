// A model's labels, rules and thresholds, ready for use.
#ifndef TAGBANK_SERVICES_REASONER_MODEL_REASONER_H_
#define TAGBANK_SERVICES_REASONER_MODEL_REASONER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/label_index.h"
#include "common/model.h"
#include "common/rules.h"
#include "services/reasoner/reasoner.h"
#include "services/reasoner/rule_graph.h"

namespace tagbank {

// Whether a model's rules can be read and fit its labels. Errors start with "rules.yaml: line N: ".
absl::Status CheckRules(const Model& model);

// Immutable.
class ModelReasoner {
 public:
  // FAILED_PRECONDITION where CheckRules fails: the model is at fault, not the call.
  static absl::StatusOr<ModelReasoner> For(const std::shared_ptr<const Model>& model);
  // For the labels of any other classifier, with no rules yet and thresholds of 0.5.
  static absl::StatusOr<ModelReasoner> ForLabels(const std::vector<std::string>& names);

  // The same with more rules; see MergeRules. Errors have the lines of `added`.
  absl::StatusOr<ModelReasoner> With(const Rules& added) const;

  const LabelIndex& labels() const { return labels_; }
  const Reasoner& reasoner() const { return reasoner_; }

  // With the model's thresholds and mode, and nothing known.
  Question QuestionOf(absl::Span<const float> scores) const {
    return {.scores = scores,
            .thresholds = thresholds_,
            .mode = rules_.mode.value_or(ReasoningMode::kJoint)};
  }
  absl::StatusOr<Reasoning> Reason(absl::Span<const float> scores) const {
    return reasoner_.Reason(QuestionOf(scores));
  }

 private:
  ModelReasoner(LabelIndex labels, Rules rules, RuleGraph graph, std::vector<float> thresholds);

  static absl::StatusOr<ModelReasoner> Compile(LabelIndex labels, Rules rules,
                                               std::vector<float> thresholds);

  LabelIndex labels_;
  Rules rules_;
  Reasoner reasoner_;
  std::vector<float> thresholds_;
};

// Every label, best first, but with each accepted one after the accepted labels that it implies.
// Of equal scores, the earlier label comes first.
std::vector<int> Ranking(const RuleGraph& graph, const Reasoning& reasoning);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_MODEL_REASONER_H_
