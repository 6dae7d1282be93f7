// What the training labels alone suggest: which go together, and which keep apart.
#ifndef TAGBANK_SERVICES_REASONER_MINING_ASSOCIATIONS_H_
#define TAGBANK_SERVICES_REASONER_MINING_ASSOCIATIONS_H_

#include <string>
#include <vector>

#include "common/rules.h"
#include "common/truth.h"

namespace tagbank {

struct MinedRule {
  bool exclusive = false;
  // A group's members, ascending; or the premise and the conclusion.
  std::vector<int> labels;
  Softness soft{};
};

struct MiningOptions {
  // The least share of a premise's images that have the conclusion.
  double least_confidence = 0.3;
  // Two labels keep apart if they meet at most this share of the times that chance would have it.
  double most_overlap = 0.5;
  // Whether two labels may imply each other. If not, the rarer is the premise.
  bool both_ways = false;
  int most_rules = 400;
};

// A label on fewer images is in no mined rule.
inline constexpr int kLeastSupport = 5;

// Rules about two labels each, those that chance explains least first. A pair is counted on the
// images where both are known, and must pass Fisher's exact test at a level under which all pairs
// of independent labels together give a rule in one data set of a hundred.
std::vector<MinedRule> MinePairs(const Truth& truth, const MiningOptions& options);

// Joins exclusive pairs into groups in which every pair is one of them, and none is used twice. A
// group's support is the images with a member, and its confidence the share of those with just one.
std::vector<MinedRule> FormGroups(const std::vector<MinedRule>& pairs, const Truth& truth);

void AddRules(const std::vector<MinedRule>& mined, const std::vector<std::string>& names,
              Rules& rules);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_MINING_ASSOCIATIONS_H_
