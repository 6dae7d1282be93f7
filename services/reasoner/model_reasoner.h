// A model's rules and thresholds, ready for use.
#ifndef TAGBANK_SERVICES_REASONER_MODEL_REASONER_H_
#define TAGBANK_SERVICES_REASONER_MODEL_REASONER_H_

#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/model.h"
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

  absl::StatusOr<Reasoning> Reason(absl::Span<const float> scores) const {
    return tagbank::Reason(graph_, scores, thresholds_);
  }

 private:
  ModelReasoner(RuleGraph graph, std::vector<float> thresholds)
      : graph_(std::move(graph)), thresholds_(std::move(thresholds)) {}

  RuleGraph graph_;
  std::vector<float> thresholds_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_MODEL_REASONER_H_
