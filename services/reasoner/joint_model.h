// The rules as one probability distribution over all labellings of a picture: a HEX graph (Deng et
// al. 2014), with soft rules added. A labelling's weight is
//
//   exp(sum of its labels' potentials - sum of the weights of the soft rules that it breaks),
//
// or 0 if it breaks a hard rule. A soft group is broken once by each pair of true members.
#ifndef TAGBANK_SERVICES_REASONER_JOINT_MODEL_H_
#define TAGBANK_SERVICES_REASONER_JOINT_MODEL_H_

#include <vector>

#include "services/reasoner/circuit.h"
#include "services/reasoner/rule_graph.h"

namespace tagbank {

// Immutable.
class JointModel {
 public:
  // A connected component is exact if eliminating it takes at most this many states, and this many
  // more for each of its variables. That is 15 variables all tied to each other, or a tree of any
  // size.
  static constexpr int kStatesPerComponent = 1 << 16;
  static constexpr int kStatesPerVariable = 64;

  // A component past the limit keeps as many rules as fit: hard before soft, and the more confident
  // soft rules first.
  explicit JointModel(const RuleGraph& graph);

  // Whether no rule was left out.
  bool exact() const { return exact_; }
  // Whether any rule that was kept mentions the label. Infer ignores the other labels.
  bool covers(int label) const { return covered_[label]; }

  // Takes a potential for each label, a weight for each of graph.soft(), and what is `known` as in
  // Circuit::Infer. Of the result's variables, the first are the labels.
  Marginals Infer(absl::Span<const double> potentials, absl::Span<const double> weights,
                  absl::Span<const int8_t> known = {}) const {
    return circuit_.Infer(potentials, weights, known);
  }

 private:
  Circuit circuit_;
  std::vector<bool> covered_;
  bool exact_ = true;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_JOINT_MODEL_H_
