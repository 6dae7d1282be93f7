// Detectors for the neural bank, from pictures in which it is known where each class is.
//
// A filter is the regularised linear discriminant (C + aI)^-1 (m1 - m0), at unit length like the
// bank's own. m1 and m0 are the mean patches inside and outside the class, C is the covariance of
// all patches, and a is its mean eigenvalue. Only these sums are kept, never the patches.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_PATCH_FILTERS_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_PATCH_FILTERS_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/training/detectors/request.h"

namespace tagbank {

inline constexpr float kUnknownCoverage = -1;

struct CoveredImages {
  std::vector<fs::path> images{};
  // For an index into `images`: a row for each of the 14 x 14 patches in reading order, and a
  // column for each class, with the share of the patch that the class covers, or kUnknownCoverage.
  // Called from several threads. INVALID_ARGUMENT has the image named and left out.
  std::function<absl::StatusOr<Matrix>(int image)> coverage{};
};

// Every fifth training image, up to 1,000, is held out. A class is kept if its average precision
// over their patches reaches request.min_score, or else 0.3, and is then fitted to all images. A
// patch is a positive if at least half covered. `test` may have no images; its columns are
// `classes` too. request.data and request.test are not read; request.bank must be set.
absl::StatusOr<TrainedDetectors> TrainPatchFilters(const DetectorRequest& request,
                                                   const std::vector<std::string>& classes,
                                                   const CoveredImages& training,
                                                   const CoveredImages& test = {});

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_PATCH_FILTERS_H_
