// How many of a set's pixels stuff detectors give the right class.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_PIXEL_ACCURACY_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_PIXEL_ACCURACY_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "common/worker_pool.h"
#include "services/training/detectors/regions/mask_set.h"
#include "services/training/examples/reporter.h"

namespace tagbank {

struct PixelCount {
  int64_t right = 0;
  int64_t all = 0;
};

// A count for each class of `set`. Row i of `filters` detects class `labels[i]`; there is at least
// one. A pixel gets the class whose log odds, interpolated between cells, are highest. So those of
// a class without a detector are all wrong, and the background's are not counted.
absl::StatusOr<std::vector<PixelCount>> CountRightPixels(const MaskSet& set, const Matrix& filters,
                                                         const std::vector<int>& labels,
                                                         WorkerPool& pool, Reporter& reporter);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_PIXEL_ACCURACY_H_
