// From the bytes of a picture file to small, upright sRGB pixels.
#ifndef TAGBANK_SERVICES_FEATURES_IMAGE_DECODE_H_
#define TAGBANK_SERVICES_FEATURES_IMAGE_DECODE_H_

#include <cstdint>
#include <functional>
#include <opencv2/core/mat.hpp>
#include <string_view>

#include "absl/status/statusor.h"

namespace tagbank {

// A picture with more pixels than this is refused from its header.
inline constexpr int64_t kMaxPixels = 500'000'000;

struct Picture {
  cv::Mat pixels;  // CV_8UC3, sRGB, in RGB order, upright, with any transparency over white.
  int width = 0;   // Of the full picture, after orientation.
  int height = 0;
};

// What decoding a picture will take, by its header.
struct DecodeCost {
  int64_t pixels = 0;  // Of the full picture.
  // A rough measure of time: the pixels that are decoded, of which a JPEG's count an eighth.
  int64_t work = 0;
  int64_t bytes = 0;  // Memory at the peak, besides the file.
};

struct DecodeOptions {
  // `pixels` may be shrunk as long as both sides stay at least this long; it is never enlarged.
  // It keeps the aspect ratio, up to rounding, unless one side is over 16 times the other: then
  // the long side is shrunk further, so that memory stays bounded. At least 1.
  int min_side = 224;

  // Polled between strips of rows, on the calling thread. May be empty.
  std::function<bool()> cancelled = nullptr;

  // Called before any pixel is decoded. Its failure ends the decoding. May be empty.
  std::function<absl::Status(const DecodeCost&)> on_header = nullptr;
};

// Decodes the first frame or page, whatever the format (see format.h). Returns INVALID_ARGUMENT
// with the cause for every bad image, and CANCELLED once `options.cancelled` says so.
// Thread-safe; needs no setup.
absl::StatusOr<Picture> DecodeImage(std::string_view bytes, const DecodeOptions& options = {});

// Reads the header alone, and fails as DecodeImage would if that is bad.
absl::StatusOr<DecodeCost> EstimateDecoding(std::string_view bytes, int min_side);

// Scales each axis on its own: by area averaging where it shrinks, cubically where it grows.
// The result may share its memory with `pixels` when the size is already right.
cv::Mat Resize(const cv::Mat& pixels, cv::Size size);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_IMAGE_DECODE_H_
