// GIST (Oliva and Torralba, 2001): how much of each scale and direction lies where in a picture.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_GIST_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_GIST_H_

#include <opencv2/core/mat.hpp>
#include <vector>

namespace tagbank {

// A PixelFeature with kGistSize non-negative values, ordered by scale (4, finest first), direction
// (8, in steps of pi / 8 from +x towards +y) and cell (4x4, row by row).
//
// The picture is made grey, squashed to 256x256 and evened out in brightness and contrast. A value
// is a cell's mean magnitude of the response to the filter whose gain at frequency f is
// exp(-3.5 (f / f_s - 1)^2 - 2 pi d^2), with f_s = 0.3 / 1.85^scale cycles a pixel, and d the angle
// from the filter's direction.
//
// The means are taken over a sample of the pixels. For photos, the vector is within 0.5% (in
// Euclidean length) of the one from all pixels; for any picture in the tests, within 2%.
std::vector<float> Gist(const cv::Mat& rgb);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_GLOBAL_GIST_H_
