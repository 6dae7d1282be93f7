// Rules that come from the user or from a vocabulary, held against the training labels.
#ifndef TAGBANK_SERVICES_REASONER_MINING_GIVEN_RULES_H_
#define TAGBANK_SERVICES_REASONER_MINING_GIVEN_RULES_H_

#include <string>
#include <vector>

#include "common/label_index.h"
#include "common/rules.h"
#include "common/truth.h"
#include "services/reasoner/rule_graph.h"

namespace tagbank {

// All that the hard rules say about some of the labels, also by way of the others. `names` has a
// new name for each of the graph's labels, or is empty for one to leave out.
Rules ProjectHardRules(const RuleGraph& graph, const std::vector<std::string>& names);

// The same, with the soft rules as far as their labels are kept.
Rules ProjectRules(const RuleGraph& graph, const std::vector<std::string>& names);

// How many images break the rule. Its labels must be among `labels`, the columns of `truth`.
int CountBreaches(const Implication& rule, const LabelIndex& labels, const Truth& truth);
int CountBreaches(const Exclusion& rule, const LabelIndex& labels, const Truth& truth);

// Adds to `rules` those of `offered` that no image breaks and that do not contradict them.
void Inherit(const Rules& offered, const LabelIndex& labels, const Truth& truth, Rules& rules);

// Makes unknown the labels by which an image breaks a hard rule.
Truth WithoutBreaches(const RuleGraph& graph, const Truth& truth);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_MINING_GIVEN_RULES_H_
