// Exact inference over true-or-false variables, by variable elimination.
//
// An assignment y has the weight exp(sum of the potentials of its true variables - sum of the
// penalties of the soft factors that it breaks), or 0 if it breaks a hard one. Eliminating the
// variables one by one turns the sum over all assignments into a circuit, in which each node adds
// up the two values of one variable for one legal state of its remaining neighbours. A pass
// forwards gives the log of the total weight. A pass backwards gives its derivatives: the
// marginals.
#ifndef TAGBANK_SERVICES_REASONER_CIRCUIT_H_
#define TAGBANK_SERVICES_REASONER_CIRCUIT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"

namespace tagbank {

struct Factor {
  static constexpr int kHard = -1;

  // Two or three.
  std::vector<int> variables;
  // Bit i is set if the factor is broken when the variables, lowest bit first, spell i.
  uint8_t broken = 0;
  // The index of its penalty, or kHard.
  int penalty = kHard;
};

// One variable's turn, and its neighbours that are still left then, ascending.
struct EliminationStep {
  int variable;
  std::vector<int> neighbours;
};

// Eliminates the factors' variables, always one with the fewest neighbours. A step with k
// neighbours costs 2^(k + 1) states; empty if they would come to more than `max_states`.
std::optional<std::vector<EliminationStep>> PlanElimination(absl::Span<const Factor> factors,
                                                            int64_t max_states);

struct Marginals {
  // The chance that each variable is true; 0 for one that the plan lacks.
  std::vector<double> variables;
  // For each penalty, how many of its factors are expected to be broken.
  std::vector<double> broken;
  double log_weight = 0;
};

// Immutable.
class Circuit {
 public:
  Circuit() = default;
  Circuit(int variables, int penalties, absl::Span<const Factor> factors,
          absl::Span<const EliminationStep> plan);

  // `known` is empty, or has kPresent, kAbsent or kUnknown for each of the first variables. If no
  // legal assignment agrees with it, log_weight is minus infinity and the rest means nothing.
  // Variables past the end of `potentials` have 0.
  Marginals Infer(absl::Span<const double> potentials, absl::Span<const double> penalties,
                  absl::Span<const int8_t> known) const;

 private:
  // A node is log(exp(a) + exp(b)), where a and b are sums of earlier values: those that terms_
  // names from `first` to `second`, and from there to `end`. An empty range is an illegal value.
  struct Node {
    int first;
    int second;
    int end;
  };

  // Values are numbered: variables true, variables false, penalties, nodes.
  int first_node() const { return (2 * variables_) + penalties_; }

  int variables_ = 0;
  int penalties_ = 0;
  std::vector<Node> nodes_;
  std::vector<int> terms_;
  // The last node of each connected component.
  std::vector<int> roots_;

  friend class CircuitBuilder;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_CIRCUIT_H_
