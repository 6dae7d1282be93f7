// How sharp a picture is, and how it is exposed.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_SHARPNESS_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_SHARPNESS_H_

#include <opencv2/core/mat.hpp>
#include <vector>

namespace tagbank {

// A PixelFeature with kSharpnessSize values from 0 to 1, of the grey picture squashed to 256x256:
//
//   0. S / (S + 1), where S is the sharpness of Ferzli and Karam (2009): the number of 64x64 blocks
//      with over 0.2% edge pixels, divided by the 3.6-norm of those blocks' edge widths, each in
//      units of the just noticeable width. It is 0 when there is no such block.
//   1. The mean grey level.
//   2. The share of clipped highlights: pixels of 250 or more.
//   3. The share of crushed shadows: pixels of 15 or less.
//
// An edge pixel is a peak, along its row, of the horizontal Sobel gradient's magnitude that is over
// twice that gradient's root mean square, and over what a step of two grey levels gives. The size,
// the edge rule, the map of S onto [0, 1) and the exposure measures are ours.
std::vector<float> Sharpness(const cv::Mat& rgb);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_SHARPNESS_H_
