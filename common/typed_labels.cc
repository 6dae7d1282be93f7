#include "common/typed_labels.h"

#include "common/head_model.h"
#include "common/status.h"

namespace tagbank {

absl::StatusOr<Model> ModelOfTyped(const TypedLabels& labels) {
  if (labels.empty() || labels.size() > kMaxTypedLabels) {
    return Invalid("expected 1 to ", kMaxTypedLabels, " typed labels, not ", labels.size());
  }
  std::vector<std::string> names;
  std::vector<TextHead> heads;
  for (const v1::TypedLabel& label : labels) {
    const auto detector = AsVector(label.detector());
    if (detector.size() != kEmbeddingSize || !detector.allFinite()) {
      return Invalid("a typed label needs a detector of ", kEmbeddingSize, " finite values");
    }
    names.emplace_back(label.name());
    heads.push_back(TextCalibration::Default().HeadOf(detector));
  }
  return ModelOfHeads(names, heads);
}

}  // namespace tagbank
