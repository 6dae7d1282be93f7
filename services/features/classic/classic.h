#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_CLASSIC_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_CLASSIC_H_

#include <vector>

#include "absl/status/statusor.h"
#include "common/matrix.h"
#include "services/features/classic/pixel_feature.h"
#include "tagbank/v1/model.pb.h"

namespace tagbank {

// Any feature that is not neural. A bank runs only its `wanted` objects, and may leave the others'
// values 0. Fails for filters that do not suit the feature.
absl::StatusOr<PixelFeature> MakePixelFeature(const v1::FeatureSpec& spec, const Matrix& filters,
                                              const std::vector<bool>& wanted);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_CLASSIC_H_
