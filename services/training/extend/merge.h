// Joins two models into one.
#ifndef TAGBANK_SERVICES_TRAINING_EXTEND_MERGE_H_
#define TAGBANK_SERVICES_TRAINING_EXTEND_MERGE_H_

#include "absl/status/statusor.h"
#include "common/model.h"
#include "services/training/examples/reporter.h"

namespace tagbank {

// Fails for a model whose labels compete, since a new one would change all their scores.
absl::Status CheckExtensible(const Model& model);

// The labels of `base`, and then those of `added`, each with the score that it had, and the rules
// of both. An added label with a name or an alias of one of base's is that label, with a note: if
// it was learnt from pictures it gives its classifier, and if it is only a word, base's is kept.
// Fails if the rules of the two contradict each other.
absl::StatusOr<Model> MergeModels(const Model& base, const Model& added, Reporter& reporter);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EXTEND_MERGE_H_
