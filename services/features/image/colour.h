// Colour management, with Little CMS.
#ifndef TAGBANK_SERVICES_FEATURES_IMAGE_COLOUR_H_
#define TAGBANK_SERVICES_FEATURES_IMAGE_COLOUR_H_

#include <opencv2/core/mat.hpp>
#include <string_view>

namespace tagbank {

// Converts 8 or 16 bits of grey, RGB or CMYK to 8-bit sRGB. A profile that is empty, broken or for
// other channels is ignored: grey and RGB are then sRGB already, and CMYK is for a common press.
// Thread-safe. The result may share its memory with `pixels`.
cv::Mat ToSrgb(const cv::Mat& pixels, std::string_view profile);

// The ICC profile of linear light with sRGB's primaries, which untagged floating-point RGB holds.
std::string_view LinearRgbProfile();

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_IMAGE_COLOUR_H_
