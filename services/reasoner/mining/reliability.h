// The check that HHI's paper asks for: which mined rules can these classifiers be trusted with?
//
// A rule is first tried alone: its two labels are refitted with it and without it, and it passes
// if it lowers their log loss on held-out folds and makes neither worse. The best are then admitted
// while exact inference stays cheap, and each connected set of labels is fitted as a whole and held
// to the same test, against the given rules alone. Where a label is made worse, the weakest rules
// around it go, and the rest are tried again. A set that never passes gets no mined rule or refit.
#ifndef TAGBANK_SERVICES_REASONER_MINING_RELIABILITY_H_
#define TAGBANK_SERVICES_REASONER_MINING_RELIABILITY_H_

#include <vector>

#include "common/rules.h"
#include "common/worker_pool.h"
#include "services/reasoner/mining/associations.h"
#include "services/reasoner/mining/refit.h"
#include "services/reasoner/rule_graph.h"

namespace tagbank {

// Removes the pairs whose labels the given rules already tie together.
void DropGiven(const RuleGraph& given, std::vector<MinedRule>& pairs);

struct Reliable {
  // Soft rules with their weights, and refits, to add to the given rules.
  Rules rules;
  // How many of the pairs those cover.
  int pairs = 0;
};

// `pairs` are from MinePairs, after DropGiven. `given` has no refits.
Reliable KeepReliable(const RuleGraph& given, const std::vector<MinedRule>& pairs,
                      const Evidence& evidence, WorkerPool& pool);

// Each row of `scores` after reasoning.
Matrix ReasonAll(const RuleGraph& graph, ReasoningMode mode, const Matrix& scores);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_MINING_RELIABILITY_H_
