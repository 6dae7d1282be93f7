// Learns labels from a few pictures of each, with or without counter-examples.
#ifndef TAGBANK_SERVICES_TRAINING_EXTEND_FEW_SHOT_H_
#define TAGBANK_SERVICES_TRAINING_EXTEND_FEW_SHOT_H_

#include "absl/status/statusor.h"
#include "common/model.h"
#include "services/features/extractor.h"
#include "services/training/examples/examples.h"
#include "services/training/examples/reporter.h"

namespace tagbank {

// What LearnFewShot reads of a picture. Fails if `base` cannot be extended, so call it first.
absl::StatusOr<Extractor> FewShotExtractor(const Model& base);

// A model of the examples' labels alone, for MergeModels. `examples` were loaded with
// FewShotExtractor(base). A label that `base` has already keeps its classifier, with the least
// correction that the pictures call for. A label with nothing to learn from is named and left out;
// it fails if all are.
absl::StatusOr<Model> LearnFewShot(const Examples& examples, const Model& base, Reporter& reporter);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EXTEND_FEW_SHOT_H_
