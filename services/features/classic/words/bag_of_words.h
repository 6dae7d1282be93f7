// Spatial pyramids of visual words: each descriptor of dense_sift.h counts for its nearest word, in
// the cells of common/feature_layout.h that hold its centre.
//
// A value is that count, over the number of descriptors, times its level's weight. The weights sum
// to 1, and so does the vector. The chi-squared and intersection kernels are homogeneous, so on the
// whole vector they are the weighted sums of the levels' kernels. A picture too small for a
// descriptor gives zeros.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_BAG_OF_WORDS_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_BAG_OF_WORDS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "common/matrix.h"
#include "services/features/classic/pixel_feature.h"

namespace tagbank {

// A codebook has a row for each word: a descriptor's values, from 0 to 255, which are rounded.

// 128 values a word. The 1x1, 2x2 and 4x4 grids weigh 1/4, 1/4 and 1/2, as in Lazebnik et al.
absl::StatusOr<PixelFeature> MakeSiftWords(const Matrix& codebook);
// 384 values a word. The 1x1 grid, the 2x2 grid and the three bands weigh 1/3 each.
absl::StatusOr<PixelFeature> MakeOpponentSiftWords(const Matrix& codebook);

// The codebook that is compiled in for "sift" or "opponent-sift": a row for each word.
Matrix BuiltInCodebook(std::string_view feature);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_BAG_OF_WORDS_H_
