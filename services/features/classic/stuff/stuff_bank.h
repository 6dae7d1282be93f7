// The Object Bank's "stuff" detectors: sky, grass, water and the like. A response map holds the
// probability of the class in each cell of a 14 x 14 grid, and is pooled as the neural bank's are.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_STUFF_STUFF_BANK_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_STUFF_STUFF_BANK_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/matrix.h"
#include "services/features/classic/pixel_feature.h"

namespace tagbank {

// `filters` has a row for each class, as networks.h describes, and `wanted` an entry. A class that
// is not wanted is not run, and its values are 0. `windows` have passed FeatureSize.
absl::StatusOr<PixelFeature> MakeStuffBank(const Matrix& filters,
                                           absl::Span<const uint32_t> windows,
                                           const std::vector<bool>& wanted);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_STUFF_STUFF_BANK_H_
