// Fits soft rules' weights, and each label's scale and bias, through the joint model.
//
// The objective is the log likelihood of the known labels, which is concave where all are known,
// with a Gaussian prior around "no rule, and the classifier's own logit". Its gradient is the
// difference between two sets of marginals: with the known labels imposed, and without.
#ifndef TAGBANK_SERVICES_REASONER_MINING_REFIT_H_
#define TAGBANK_SERVICES_REASONER_MINING_REFIT_H_

#include <vector>

#include "common/matrix.h"
#include "common/truth.h"
#include "services/reasoner/rule_graph.h"

namespace tagbank {

// Calibrated scores from classifiers that had not seen the image, and the right answers.
struct Evidence {
  Matrix scores;
  Truth truth;
  // For each image, from 0.
  std::vector<int> folds;
  // How many images each one stands for.
  Vector counts;
};

// The columns of `labels`. Of many images it takes a few thousand, preferring those that the scores
// get wrong, with counts that make up for that.
Evidence SampleOf(const Evidence& evidence, const std::vector<int>& labels);

struct JointFit {
  // For each label, and for each of graph.soft().
  std::vector<RuleGraph::Refit> refits;
  std::vector<float> weights;
  // Each image's marginals under a fit to the other folds.
  Matrix held_out;
};

// Only the weights that are `free` are fitted. Every label must be in a rule, and the graph's
// JointModel must be exact.
JointFit FitThroughRules(const RuleGraph& graph, const std::vector<bool>& free,
                         const Evidence& evidence);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_MINING_REFIT_H_
