#include <algorithm>

#include "common/feature_layout.h"
#include "common/status.h"
#include "services/training/detectors/boxes/detection.h"
#include "services/training/detectors/boxes/train.h"
#include "services/training/detectors/patch_filters.h"

namespace tagbank {
namespace {

CoveredImages Cover(const BoxedImages& set) {
  CoveredImages covered;
  for (const BoxedImage& image : set.images) covered.images.push_back(image.path);
  covered.coverage = [&set](int image) {
    return BoxCoverage(set.images[image], static_cast<int>(set.classes.size()));
  };
  return covered;
}

}  // namespace

Matrix BoxCoverage(const BoxedImage& image, int classes) {
  Matrix coverage = Matrix::Zero(kPatches, classes);
  for (const auto& [label, box, ignored] : image.objects) {
    const Box patches = {box.left * kGridSide, box.top * kGridSide, box.right * kGridSide,
                         box.bottom * kGridSide};
    for (int patch = 0; patch < coverage.rows(); ++patch) {
      const int row = patch / kGridSide;
      const auto x = static_cast<float>(patch % kGridSide);
      const auto y = static_cast<float>(row);
      const float share = Intersection(patches, {x, y, x + 1, y + 1}).area();
      if (share == 0) continue;
      float& value = coverage(patch, label);
      if (!ignored) value = std::max(value, share);
      if (value == 0) value = kUnknownCoverage;
    }
  }
  return coverage;
}

absl::StatusOr<TrainedDetectors> TrainNeuralFromBoxes(const DetectorRequest& request) {
  ASSIGN_OR_RETURN(const BoxedData data,
                   ReadBoxedData(request.data, request.test, request.pool, request.reporter));
  return TrainPatchFilters(request, data.training.classes, Cover(data.training), Cover(data.test));
}

}  // namespace tagbank
