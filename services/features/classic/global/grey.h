// The picture that the global features start from.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_GREY_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_GREY_H_

#include <opencv2/imgproc.hpp>

#include "services/features/image/decode.h"

namespace tagbank {

// The luma (CV_8UC1) of an RGB picture, squashed to `side` by `side`.
inline cv::Mat GreySquare(const cv::Mat& rgb, int side) {
  cv::Mat grey;
  cv::cvtColor(rgb, grey, cv::COLOR_RGB2GRAY);
  return Resize(grey, {side, side});
}

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_GREY_H_
