// A linear SVM over HOG windows of one size, with a bounded cache of hard negatives.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_WINDOW_SVM_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_WINDOW_SVM_H_

#include <array>
#include <map>
#include <vector>

#include "services/features/classic/hog/detector.h"

namespace tagbank {

// The image, level, row and column of a window.
using WindowPlace = std::array<int, 4>;

struct WindowSvm {
  struct Costs {
    float positive;
    float negative;
  };

  // Minimises |w|^2 / 2 + the sum of cost x hinge loss by dual coordinate descent (Hsieh et al.
  // 2008); the offset is only lightly penalised. Then forgets the negatives that are well outside
  // the margin, and all but the `most_negatives` hardest. There must be a positive.
  RootFilter Fit(const Costs& costs, int most_negatives);

  std::vector<HogMap> positives;
  std::map<WindowPlace, HogMap> negatives;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_WINDOW_SVM_H_
