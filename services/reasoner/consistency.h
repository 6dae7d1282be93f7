// What the hard rules demand of scores, of known labels and of the accepted set.
#ifndef TAGBANK_SERVICES_REASONER_CONSISTENCY_H_
#define TAGBANK_SERVICES_REASONER_CONSISTENCY_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "services/reasoner/cause.h"
#include "services/reasoner/rule_graph.h"

namespace tagbank {

// Labels are heard from the highest score down. Each keeps as much of its score as is left by the
// labels that exclude it, or that exclude something it implies, and hands that on to all that it
// implies. Afterwards
//
//   p implies q    =>  score(p) <= score(q)
//   p excludes q   =>  score(p) + score(q) <= 1
//
// as holds of true probabilities, and scores that already obey both are unchanged.
std::vector<float> Reconcile(const RuleGraph& graph, absl::Span<const float> before,
                             std::vector<Cause>& causes);

// Adds all that follows from what is `known` (kPresent, kAbsent or kUnknown for each label). Fails,
// naming the rule, if it contradicts itself.
absl::StatusOr<std::vector<int8_t>> Consequences(const RuleGraph& graph,
                                                 absl::Span<const int8_t> known,
                                                 std::vector<Cause>& causes);

// Labels that reach their thresholds are accepted, best first, with all that they imply, unless
// that would put two in one group. What is `settled` (empty, or from Consequences) overrules
// thresholds. Where the result differs from what a label's threshold says, that becomes the label's
// cause.
std::vector<bool> Accept(const RuleGraph& graph, absl::Span<const float> scores,
                         absl::Span<const float> thresholds, absl::Span<const int8_t> settled,
                         std::vector<Cause>& causes);

// How many direct implications and groups the set breaks.
int CountContradictions(const RuleGraph& graph, const std::vector<bool>& accepted);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_CONSISTENCY_H_
