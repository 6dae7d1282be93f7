// The rules of Fraunhofer HHI's ImageCLEF systems of 2010 and 2011. They take no notice of weights,
// and treat soft rules as they do hard ones.
#ifndef TAGBANK_SERVICES_REASONER_PAPER_H_
#define TAGBANK_SERVICES_REASONER_PAPER_H_

#include <vector>

#include "absl/types/span.h"
#include "services/reasoner/cause.h"
#include "services/reasoner/rule_graph.h"

namespace tagbank {

// The sigmoid of 1: a score above it lies outside an SVM's margin.
inline constexpr float kPaperSure = 0.73105F;

// First exclusion: in each group, all scores but the highest become 0; with `gated` (2011), only if
// that is above kPaperSure. The paper's equation 4 puts the gate on the losers, and its prose on
// the winner; this follows the prose. All groups are judged on the scores as they came.
//
// Then inference: a premise above kPaperSure raises its conclusion to its own score times the
// rule's confidence, until nothing changes. The paper does not give the new score; this one is the
// least that the conclusion's probability can be.
std::vector<float> ApplyPaperRules(const RuleGraph& graph, bool gated,
                                   absl::Span<const float> before, std::vector<Cause>& causes);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_PAPER_H_
