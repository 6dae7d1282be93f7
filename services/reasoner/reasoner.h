// Makes scores, and the labels accepted from them, agree with the rules.
//
// Labels are heard from the highest score down. Each keeps as much of its score as is left by the
// labels that exclude it, or that exclude something it implies, and hands that on to all that it
// implies. Afterwards
//
//   p implies q    =>  score(p) <= score(q)
//   p excludes q   =>  score(p) + score(q) <= 1
//
// as holds of true probabilities, and scores that already obey both are unchanged. This departs
// from the ImageCLEF 2011 HHI paper, which zeroes a group's losers once the winner passes 0.73:
// that throws away their ranking, and lowered the paper's own MAP.
#ifndef TAGBANK_SERVICES_REASONER_REASONER_H_
#define TAGBANK_SERVICES_REASONER_REASONER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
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
  // Breaks no rule. Labels that reach their thresholds are accepted, best first, with all that they
  // imply, unless that would put two in one group.
  std::vector<bool> accepted;
  // By ascending label.
  std::vector<LabelChange> changes;

  bool operator==(const Reasoning&) const = default;
};

// Takes a score in [0, 1] and a threshold for each label. Of two equal scores, the earlier label's
// counts as higher. Any number of threads may share `graph`.
absl::StatusOr<Reasoning> Reason(const RuleGraph& graph, absl::Span<const float> scores,
                                 absl::Span<const float> thresholds);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_REASONER_H_
