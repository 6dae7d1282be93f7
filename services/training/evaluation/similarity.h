// The table of how alike labels are, for semantic R-precision.
#ifndef TAGBANK_SERVICES_TRAINING_EVALUATION_SIMILARITY_H_
#define TAGBANK_SERVICES_TRAINING_EVALUATION_SIMILARITY_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "services/training/evaluation/predictions.h"

namespace tagbank {

inline constexpr size_t kMaxSimilarityBytes = size_t{1} << 30;

// Reads rows of label, label and similarity, with or without a header, or else a square table with
// labels above and to the left. The result has a row and a column for each of `labels`.
//
// Names are the model's names or aliases; others are passed over, but one pair must be left. A pair
// that is given one way holds both ways, one given twice has its higher value, and the rest are 0.
absl::StatusOr<Matrix> ParseSimilarity(std::string_view csv, absl::Span<const SharedLabel> labels,
                                       const v1::Manifest& manifest);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EVALUATION_SIMILARITY_H_
