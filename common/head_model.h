// Lays text heads out as a model, so that they are extracted, scored and explained like any other.
#ifndef TAGBANK_COMMON_HEAD_MODEL_H_
#define TAGBANK_COMMON_HEAD_MODEL_H_

#include <string>

#include "absl/types/span.h"
#include "common/model.h"
#include "common/text_head.h"

namespace tagbank {

// A label for each name, with its head and the threshold of TextCalibration::Default(). The model
// has no aliases, rules or backbone.
Model ModelOfHeads(absl::Span<const std::string> names, absl::Span<const TextHead> heads);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_HEAD_MODEL_H_
