// Makes scores, and the labels accepted from them, agree with the rules, and says what it changed.
#ifndef TAGBANK_SERVICES_REASONER_REASONER_H_
#define TAGBANK_SERVICES_REASONER_REASONER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/reasoning_mode.h"
#include "services/reasoner/cause.h"
#include "services/reasoner/joint_model.h"
#include "services/reasoner/potentials.h"
#include "services/reasoner/rule_graph.h"

namespace tagbank {

// A smaller change of score is made, but traced only if it adds or removes the label.
inline constexpr float kLeastTracedChange = 0.005F;

// What the rules did to one label; see RuleChange in reasoner.proto.
struct LabelChange {
  enum class Effect : uint8_t { kRaised, kLowered, kAdded, kRemoved };

  int label = 0;
  Effect effect = Effect::kRaised;
  std::string rule;
  float score_before = 0;

  bool operator==(const LabelChange&) const = default;
};

struct Reasoning {
  std::vector<float> scores;
  // In the joint mode, it breaks no hard rule. In the others, it is what reaches its threshold.
  std::vector<bool> accepted;
  // By ascending label.
  std::vector<LabelChange> changes;

  bool operator==(const Reasoning&) const = default;
};

struct Question {
  // For each label: a score in [0, 1], and the least score to accept.
  absl::Span<const float> scores;
  absl::Span<const float> thresholds;
  // Empty, or kPresent, kAbsent or kUnknown for each label. It must not contradict the hard rules.
  absl::Span<const int8_t> known{};
  ReasoningMode mode = ReasoningMode::kJoint;
};

// Immutable.
class Reasoner {
 public:
  explicit Reasoner(RuleGraph graph);

  const RuleGraph& graph() const { return graph_; }
  // Whether joint inference takes every rule into account; see JointModel.
  bool exact() const { return joint_.exact(); }

  // Of two equal scores, the earlier label's counts as higher.
  absl::StatusOr<Reasoning> Reason(const Question& question) const;

 private:
  std::vector<float> Infer(absl::Span<const float> before, absl::Span<const int8_t> settled,
                           std::vector<Cause>& causes) const;
  std::vector<LabelChange> Trace(const Question& question, const Reasoning& result,
                                 const std::vector<Cause>& causes) const;

  RuleGraph graph_;
  JointModel joint_;
  Potentials potentials_;
  Blame blame_;
  std::vector<double> weights_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_REASONER_H_
