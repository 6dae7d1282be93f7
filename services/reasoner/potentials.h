// From a classifier's scores to the joint model's potentials.
//
// Taking the logits as they are would count evidence twice: what shows a dog also shows an animal,
// and both classifiers have seen it. There are two cures.
//
// A label that `train` has refitted through the graph gets scale * logit + bias.
//
// Any other label gets the potential under which its marginal is its score again, so that rules
// move calibrated scores only where these contradict each other, or when something is known. On a
// tree, that has a closed form. A *family* is a parent P with children that exclude each other: one
// implication, or a group (whose parent may be "always"). The scores m fix a family's distribution:
// 1 - m(P) for nothing, m(c) for each child, and the rest, g, for P alone. The joint distribution
// is the product of all labels' own, times each family's ratio to that of its labels (Bethe's
// formula). So a family adds to the logits
//
//   for each child c:  log((1 - m(c)) / g),        for P:  log(g / m(P)).
//
// A rule that closes a loop is in no family: it only removes the labellings that break it.
#ifndef TAGBANK_SERVICES_REASONER_POTENTIALS_H_
#define TAGBANK_SERVICES_REASONER_POTENTIALS_H_

#include <vector>

#include "absl/types/span.h"
#include "services/reasoner/rule_graph.h"

namespace tagbank {

// log(score / (1 - score)), with the score held 1e-7 away from 0 and 1.
double Logit(double score);

// Immutable.
class Potentials {
 public:
  explicit Potentials(const RuleGraph& graph);

  // `scores` are the classifier's, and `agreeing` are those after Reconcile.
  std::vector<double> For(const RuleGraph& graph, absl::Span<const float> scores,
                          absl::Span<const float> agreeing) const;

 private:
  static constexpr int kAlways = -1;

  struct Family {
    int parent;
    std::vector<int> children;
  };

  // Moves the scores just far enough that each family has room for all of its states.
  void MakeRoom(absl::Span<const float> scores, std::vector<double>& chances) const;

  // They form a forest. A label is a child in all of its families before it is a parent in any.
  std::vector<Family> families_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_POTENTIALS_H_
