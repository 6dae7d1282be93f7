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
// of both. An added label with the name or an alias of one of base's takes its place, with a note,
// and keeps its names and rules.
absl::StatusOr<Model> MergeModels(const Model& base, const Model& added, Reporter& reporter);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EXTEND_MERGE_H_
