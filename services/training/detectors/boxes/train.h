// Detectors from COCO, Pascal VOC or YOLO boxes. docs/detectors.md describes the methods.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_TRAIN_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_TRAIN_H_

#include "absl/status/statusor.h"
#include "common/matrix.h"
#include "services/training/detectors/boxes/boxed_image.h"
#include "services/training/detectors/request.h"

namespace tagbank {

// For hog-bank. A class is kept if its average precision on held-out images reaches
// request.min_score, or else 0.1. The result does not depend on the number of threads.
absl::StatusOr<TrainedDetectors> TrainHogDetectors(const DetectorRequest& request);

// For object-bank, by TrainPatchFilters.
absl::StatusOr<TrainedDetectors> TrainNeuralFromBoxes(const DetectorRequest& request);

// CoveredImages::coverage for one image. Of several boxes, the one that covers most of a patch
// counts. A patch that only an ignored box touches is unknown.
Matrix BoxCoverage(const BoxedImage& image, int classes);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_TRAIN_H_
