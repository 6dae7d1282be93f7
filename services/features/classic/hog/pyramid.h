// The six scales at which the release looks at a picture.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_PYRAMID_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_PYRAMID_H_

#include <array>
#include <opencv2/core/mat.hpp>

#include "services/features/classic/hog/detector.h"
#include "services/features/classic/hog/hog.h"

namespace tagbank {

// The HOG of `rgb` (CV_8UC3, not empty) with its short side at 400 pixels, and then at each further
// factor of 1 / sqrt(2). So every level has at least 7 cells a side. To bound time and memory, a
// long side of over 16 times the short one is squeezed to that.
std::array<HogMap, kHogLevels> HogPyramid(const cv::Mat& rgb);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_PYRAMID_H_
