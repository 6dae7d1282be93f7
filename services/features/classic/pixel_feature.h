// The papers' own features, which are computed from pixels with no pretrained network.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_PIXEL_FEATURE_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_PIXEL_FEATURE_H_

#include <functional>
#include <opencv2/core/mat.hpp>
#include <vector>

namespace tagbank {

// Pictures reach these features at their own size, or shrunk to no less than this on either side.
inline constexpr int kClassicSide = 400;

// From an upright sRGB picture (CV_8UC3, in RGB order) of any size and shape, to the feature's
// whole vector, which is finite. Thread-safe, and it stays on the calling thread.
using PixelFeature = std::function<std::vector<float>(const cv::Mat& rgb)>;

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_PIXEL_FEATURE_H_
