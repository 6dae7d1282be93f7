// Which rule to name for a label's change.
#ifndef TAGBANK_SERVICES_REASONER_CAUSE_H_
#define TAGBANK_SERVICES_REASONER_CAUSE_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "services/reasoner/rule_graph.h"

namespace tagbank {

inline constexpr int kNoLabel = -1;

// One rule, or chain of implications, between two labels.
struct Link {
  int from = kNoLabel;
  int to = kNoLabel;
  bool excludes = false;
  bool soft = false;

  explicit operator bool() const { return from != kNoLabel; }
};

// Why a label gained, and why it lost.
struct Cause {
  Link gain;
  Link loss;
};

// Such as "dog implies animal", "sea suggests sky" or "day excludes night, which stars implies".
std::string LinkText(const RuleGraph& graph, int label, const Link& link);

// In joint inference every rule has some say. This finds the one with the most. Immutable.
class Blame {
 public:
  explicit Blame(const RuleGraph& graph);

  // Of the label's own rules, the one that pushed it hardest the way it went. If none pushed that
  // way, it is the one whose other label moved most.
  Link For(const RuleGraph& graph, int label, absl::Span<const float> before,
           absl::Span<const float> after) const;

 private:
  struct Tie {
    Link link;
    // The share of a labelling's weight that breaking the rule costs.
    float strength;
  };

  // For each label, all its rules but the hard groups, which can be large.
  std::vector<std::vector<Tie>> ties_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_CAUSE_H_
