// The images that a model got most wrong.
#ifndef TAGBANK_SERVICES_TRAINING_EVALUATION_MISTAKES_H_
#define TAGBANK_SERVICES_TRAINING_EVALUATION_MISTAKES_H_

#include <cstdint>
#include <vector>

#include "services/training/evaluation/predictions.h"

namespace tagbank {

enum class MistakeKind : uint8_t {
  kWrongClass,  // The best label of an image that has one other.
  kWrongLabel,  // Accepted, and absent.
  kMissedLabel,
};

struct Mistake {
  int image = 0;
  int label = 0;
  // How far the score is from the truth, in [0, 1].
  float error = 0;
};

// At most `count`, the largest error first, with each image's worst alone. So that one bad label
// does not fill the list, each label has a first turn before any has a second, and so on.
std::vector<Mistake> WorstMistakes(const Predictions& predictions, MistakeKind kind, int count);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EVALUATION_MISTAKES_H_
