#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_CODEBOOK_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_CODEBOOK_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "services/training/detectors/request.h"

namespace tagbank {

// Clusters the descriptors of the pictures in request.data, for "sift" or "opponent-sift". That is
// a data set, whose training part is read, or else any folder of pictures. Unreadable pictures are
// noted and left out. Words have no score, so request.test and request.min_score play no part.
absl::StatusOr<TrainedDetectors> TrainCodebook(std::string_view feature,
                                               const DetectorRequest& request);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_CODEBOOK_H_
