// Detectors from pictures with masks. docs/stuff-bank.md gives the layout and the method.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_TRAIN_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_TRAIN_H_

#include "absl/status/statusor.h"
#include "services/training/detectors/request.h"

namespace tagbank {

// Whether `data` is pictures with masks.
bool HasMasks(const fs::path& data);

// For stuff-bank. A class is kept if its score on held-out pictures reaches request.min_score, or
// else 0.25, and is then fitted to all pictures. The result does not depend on the pool's size.
absl::StatusOr<TrainedDetectors> TrainStuffDetectors(const DetectorRequest& request);

// For object-bank, through TrainPatchFilters.
absl::StatusOr<TrainedDetectors> TrainNeuralFromMasks(const DetectorRequest& request);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_TRAIN_H_
