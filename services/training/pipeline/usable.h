// Which of the user's labels and images can be learnt from.
#ifndef TAGBANK_SERVICES_TRAINING_PIPELINE_USABLE_H_
#define TAGBANK_SERVICES_TRAINING_PIPELINE_USABLE_H_

#include "absl/status/statusor.h"
#include "services/training/examples/examples.h"

namespace tagbank {

// A label needs this many images with it, and as many without it.
inline constexpr int kLeastExamples = 3;

// Whether there are several labels, and each image has exactly one and lacks the others.
bool IsSingleLabel(const Truth& truth);

// Fails, saying what to do, unless some label has enough examples.
absl::Status RequireLearnable(const Truth& truth);

// Names and removes the labels with too few examples. With `single_label`, also removes the images
// that this leaves without a label, and the odd one that was filed under two. Returns whether the
// rest is single-label.
absl::StatusOr<bool> KeepUsable(Examples& examples, bool single_label, Reporter& reporter);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_PIPELINE_USABLE_H_
