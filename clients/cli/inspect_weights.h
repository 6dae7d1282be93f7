// What a label has learnt about a bank's objects: the numbers behind figures 5 and 6 of the Object
// Bank paper (Li, Su, Xing and Fei-Fei 2010).
#ifndef TAGBANK_CLIENTS_CLI_INSPECT_WEIGHTS_H_
#define TAGBANK_CLIENTS_CLI_INSPECT_WEIGHTS_H_

#include <string>
#include <vector>

#include "common/model.h"

namespace tagbank {

struct ScaleWeight {
  // The side of the scale's window, in patches.
  int window = 0;
  // Summed over the pyramid's cells.
  float weight = 0;
};

struct ObjectWeights {
  std::string name;
  // Summed over scales and cells.
  float weight = 0;
  // One for each of the bank's windows.
  std::vector<ScaleWeight> scales;
  // The scale that goes furthest in the direction of `weight`.
  int top_scale = 0;
  // For each patch, the weight that this scale would have if all cells were like those that cover
  // the patch.
  Matrix heat;
  // Whether the place matters, so that the map is not flat.
  bool placed = false;
};

struct LabelWeights {
  std::string name;
  // How many objects have a weight that is not zero.
  int objects = 0;
  // The heaviest of those that count for the label, and against it; the heaviest first.
  std::vector<ObjectWeights> supporting;
  std::vector<ObjectWeights> opposing;
};

// Keeps at most `supporting` and `opposing` objects. There are none if the model has no bank.
LabelWeights WeightsOf(const Model& model, int label, int supporting, int opposing);

// The top scale's window, placed where it holds the most weight in the object's direction.
Area HottestWindow(const ObjectWeights& object);

// The largest magnitude among the listed objects' weights.
float LargestWeight(const LabelWeights& label);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_INSPECT_WEIGHTS_H_
