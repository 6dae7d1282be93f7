// Object Bank as released in 2010 (Li, Su, Xing and Fei-Fei): HOG detectors over a pyramid of six
// levels, with each response map max-pooled over 1x1, 2x2 and 4x4 grids.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_HOG_BANK_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_HOG_BANK_H_

#include <vector>

#include "absl/status/statusor.h"
#include "common/matrix.h"
#include "services/features/classic/pixel_feature.h"

namespace tagbank {

// `filters` has a packed detector in each row (see detector.h). `wanted` has a flag for each, or is
// empty for all; the others are not run, and their values are 0. Values are ordered by object,
// level, component and cell.
//
// As in the release, a level is padded with ceil(n / 2 + 1) cells of zeros, where n is the object's
// longest filter along that axis; and a grid of k cells a side drops the last (size mod k)
// responses. A response map has at least 10 values a side, so no cell is empty.
//
// Unlike the release, it rounds features and weights to 8 bits, with a scale for each filter. The
// error is about 0.0005 x (the weights' L2 norm) + 0.002 x (the largest weight) x (the window's L2
// norm). It does not depend on which other objects are run.
absl::StatusOr<PixelFeature> MakeHogBank(const Matrix& filters, const std::vector<bool>& wanted);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_HOG_BANK_H_
