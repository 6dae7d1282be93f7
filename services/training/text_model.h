// Makes a model from words: no pictures are needed.
#ifndef TAGBANK_SERVICES_TRAINING_TEXT_MODEL_H_
#define TAGBANK_SERVICES_TRAINING_TEXT_MODEL_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/matrix.h"
#include "common/model.h"
#include "services/training/vocabulary.h"

namespace tagbank {

// Returns one row of unit length for each text.
using TextEmbedder = std::function<absl::StatusOr<Matrix>(absl::Span<const std::string>)>;

// Calls `embed` once, with all texts. The caller fills in the manifest's backbone, description and
// source digest.
absl::StatusOr<Model> BuildTextModel(const Vocabulary& vocabulary, const TextEmbedder& embed);

// A digest of all that the default model is made from, but for the backbone: its vocabulary, the
// calibration and the version of the recipe.
std::string DefaultModelSource();

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_TEXT_MODEL_H_
