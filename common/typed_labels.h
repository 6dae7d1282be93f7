// Labels that a call gives as plain text. Only their detectors travel: each backend makes the same
// small model of them, and runs it beside the one that was asked for.
#ifndef TAGBANK_COMMON_TYPED_LABELS_H_
#define TAGBANK_COMMON_TYPED_LABELS_H_

#include "absl/status/statusor.h"
#include "common/model.h"
#include "tagbank/v1/features.pb.h"

namespace tagbank {

using TypedLabels = google::protobuf::RepeatedPtrField<v1::TypedLabel>;

inline constexpr int kMaxTypedLabels = 256;

// Fails for no labels or too many, and for a detector of another size or that is not finite.
absl::StatusOr<Model> ModelOfTyped(const TypedLabels& labels);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_TYPED_LABELS_H_
