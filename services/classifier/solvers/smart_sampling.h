// Smart Sampling (Mbanya et al., ImageCLEF 2011): train on one part of the examples, score the next
// part, add those of it with |f| < 1, train again, and go on.
//
// The paper leaves the rest open. There are five random parts, the same for every problem. The
// first is topped up to 30 examples of each class, or all that there are: a classifier that has
// seen too few of a rare class would put the others outside its margin, and lose them.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SMART_SAMPLING_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SMART_SAMPLING_H_

#include <vector>

#include "services/classifier/solvers/dual_svm.h"

namespace tagbank {

// Narrows each problem to the examples that it samples. Prepares their rows of `gram`, and no
// others. The problems advance together, so that the rows are computed in few large products.
void SmartSample(std::vector<std::vector<SvmExample>>& problems, Gram& gram, WorkerPool& pool);

// Prepares the rows of all the problems' examples.
void PrepareRows(const std::vector<std::vector<SvmExample>>& problems, Gram& gram,
                 WorkerPool& pool);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SMART_SAMPLING_H_
