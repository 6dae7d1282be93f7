#include "common/feature_layout.h"

#include "common/status.h"

namespace tagbank {

absl::StatusOr<int> FeatureSize(const v1::FeatureSpec& spec) {
  if (spec.name() == kEmbedding) return kEmbeddingSize;
  if (spec.name() != kObjectBank) {
    return Invalid("unknown feature \"", spec.name(), "\"; the features are ", kObjectBank, " and ",
                   kEmbedding);
  }
  constexpr int kMaxObjects = 1'000'000;
  if (spec.objects_size() > kMaxObjects || spec.windows().empty() ||
      spec.windows_size() > kGridSide) {
    return Invalid("a bank has at most ", kMaxObjects, " objects, and 1 to ", kGridSide,
                   " windows");
  }
  for (const uint32_t window : spec.windows()) {
    if (window < 1 || window > kGridSide) {
      return Invalid("a window of ", window, " patches is outside 1 to ", kGridSide);
    }
  }
  return spec.objects_size() * spec.windows_size() * kPyramidCells;
}

}  // namespace tagbank
