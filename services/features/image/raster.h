// What the decoders share: their result, the limits, and the shrinking of rows as they arrive.
#ifndef TAGBANK_SERVICES_FEATURES_IMAGE_RASTER_H_
#define TAGBANK_SERVICES_FEATURES_IMAGE_RASTER_H_

#include <bit>
#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "services/features/image/decode.h"
#include "services/features/image/format.h"

namespace tagbank {

// Readers that stream take this many rows at a time.
inline constexpr int kStripRows = 16;

// A shrunk picture, still in the file's own colours and orientation.
struct Raster {
  cv::Mat pixels;       // 8 or 16 bits of grey, RGB or CMYK (0 is no ink), by channel count.
  cv::Size full_size;   // Before shrinking.
  int orientation = 1;  // EXIF's code for the turn still to be made. Unknown codes mean none.
  std::string profile;  // ICC; empty if there is none.
};

// Refuses a header's size that is empty or past the limits.
absl::Status CheckSize(int64_t width, int64_t height);

inline int64_t PixelsIn(cv::Size size) { return int64_t{size.width} * size.height; }

// Tells `options.on_header` the cost. Every reader does so once it has checked the size.
// `cost.bytes` is what the codec holds; this adds what is made of its output, which has `rows`'
// size and `pixel_bytes` a pixel.
absl::Status Announce(DecodeCost cost, cv::Size rows, int64_t pixel_bytes,
                      const DecodeOptions& options);

// Refuses a picture of which under 90% of the rows could be read.
absl::Status CheckRows(ImageFormat format, int64_t rows, int64_t height);

absl::Status CheckCancelled(const DecodeOptions& options);

// The error for a file that cannot be read at all. `detail` may be empty.
absl::Status Unreadable(ImageFormat format, std::string_view detail = "");

// The unsigned integer of `size` bytes at `offset`. Bytes past the end are left out.
uint64_t ReadInteger(std::string_view bytes, uint64_t offset, size_t size, std::endian order);

// The orientation in an EXIF block, with or without its "Exif" prefix; 1 if it has none.
int ExifOrientation(std::string_view exif);

// The size to shrink to: `size` itself, or less as DecodeOptions::min_side describes.
cv::Size ShrunkSize(cv::Size size, int min_side);

// Lays rows over white and averages them down to ShrunkSize, holding one full row at a time.
class RowShrinker {
 public:
  // `type` is that of Raster::pixels.
  RowShrinker(cv::Size size, int type, int min_side);

  // Takes the next rows. A channel after the colours is straight alpha; any more are ignored.
  void Add(const cv::Mat& rows);

  // Rows that never came are mid grey.
  cv::Mat Finish();

 private:
  void AddOpaqueRow(const cv::Mat& row);

  cv::Size size_;
  cv::Mat shrunk_;
  cv::Mat opaque_row_;
  cv::Mat sum_;  // Of the rows from `band_start_` on, which make one shrunk row.
  int band_start_ = 0;
  int rows_in_ = 0;
  int rows_out_ = 0;
};

// RowShrinker, for a picture that is already whole in memory.
cv::Mat Shrink(const cv::Mat& pixels, int colours, int min_side);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_IMAGE_RASTER_H_
