#include "common/model.h"

#include <algorithm>
#include <cmath>

#include "common/label_index.h"
#include "common/status.h"

namespace tagbank {
namespace {

absl::Status CheckBlock(const v1::FeatureSpec& spec, const FeatureBlock& block, int labels) {
  ASSIGN_OR_RETURN(const int size, FeatureSize(spec));
  const std::vector<int32_t>& columns = block.columns;
  if (std::ranges::adjacent_find(columns, std::greater_equal()) != columns.end() ||
      (!columns.empty() && (columns.front() < 0 || columns.back() >= size))) {
    return Invalid("its columns must ascend within 0 to ", size - 1);
  }
  if (block.center.size() != columns.size() || block.weights.rows() != labels ||
      block.weights.width() > std::ssize(columns)) {
    return Invalid("its weights do not fit its columns and the labels");
  }
  if (!AsVector(block.center).allFinite()) return Invalid("it has a value that is not finite");
  return CheckFilters(spec, block.filters);
}

}  // namespace

void ToProbabilities(bool single_label, absl::Span<float> logits) {
  auto values = Eigen::ArrayXf::Map(logits.data(), std::ssize(logits));
  if (single_label) {
    values = (values - values.maxCoeff()).exp();
    values /= values.sum();
  } else {
    for (float& value : logits) value = 1 / (1 + std::exp(-value));
  }
}

bool NeedsBackbone(const v1::Manifest& manifest) {
  return std::ranges::any_of(manifest.features(), IsNeural, &v1::FeatureSpec::name);
}

absl::Status CheckModel(const Model& model) {
  const v1::Manifest& manifest = model.manifest;
  if (manifest.labels().empty()) return Invalid("the model has no labels");
  RETURN_IF_ERROR(LabelIndex::Of(manifest).status());
  for (const v1::LabelSpec& label : manifest.labels()) {
    const float threshold = ThresholdOf(label);
    if (!(threshold > 0) || threshold > 1) {
      return Invalid("the threshold of \"", label.name(), "\" is ", threshold, ", outside (0, 1]");
    }
  }
  if (std::ssize(model.bias) != manifest.labels_size() || !AsVector(model.bias).allFinite()) {
    return Invalid("the model needs a finite bias for each label");
  }
  if (std::ssize(model.blocks) != manifest.features_size()) {
    return Invalid("the model needs weights for each feature");
  }
  for (int i = 0; i < manifest.features_size(); ++i) {
    const v1::FeatureSpec& spec = manifest.features(i);
    // A feature's tensors are saved under its name.
    if (std::ranges::count(manifest.features(), spec.name(), &v1::FeatureSpec::name) > 1) {
      return Invalid("the feature ", spec.name(), " is listed twice");
    }
    RETURN_IF_ERROR(InContext(absl::StrCat("feature ", spec.name()),
                              CheckBlock(spec, model.blocks[i], manifest.labels_size())));
  }
  return absl::OkStatus();
}

}  // namespace tagbank
