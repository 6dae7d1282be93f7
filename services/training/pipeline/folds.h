#ifndef TAGBANK_SERVICES_TRAINING_PIPELINE_FOLDS_H_
#define TAGBANK_SERVICES_TRAINING_PIPELINE_FOLDS_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "common/truth.h"

namespace tagbank {

struct Folds {
  int count = 0;
  std::vector<int> of_image;
};

// Deals images into folds so that each label's rarer answer is spread evenly, the rarest labels
// first. `keys` are random-looking and distinct, and make the result independent of the rows'
// order.
Folds DealFolds(const Truth& truth, absl::Span<const uint64_t> keys);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_PIPELINE_FOLDS_H_
