// BMP through OpenCV, which cannot read a header alone.
#include <cstdlib>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "common/status.h"
#include "services/features/image/readers.h"

namespace tagbank {
namespace {

constexpr size_t kHeaderBytes = 34;

struct Header {
  int64_t pixel_offset;
  int64_t width;
  int64_t height;
  int64_t bits_per_pixel;
  bool compressed;
};

Header ParseHeader(std::string_view bytes) {
  const auto field = [&](size_t offset, size_t size) {
    return static_cast<uint32_t>(ReadInteger(bytes, offset, size, std::endian::little));
  };
  const bool is_os2 = field(14, 4) == 12;
  if (is_os2) return {field(10, 4), field(18, 2), field(20, 2), field(24, 2), false};
  const int64_t height = static_cast<int32_t>(field(22, 4));       // Negative for top-down rows.
  const bool compressed = field(30, 4) != 0 && field(30, 4) != 3;  // 3 is plain, with bit masks.
  return {field(10, 4), field(18, 4), std::abs(height), field(28, 2), compressed};
}

}  // namespace

absl::StatusOr<Raster> ReadBmp(std::string_view bytes, const DecodeOptions& options) {
  if (bytes.size() < kHeaderBytes) return Unreadable(ImageFormat::kBmp);
  const Header header = ParseHeader(bytes);
  RETURN_IF_ERROR(CheckSize(header.width, header.height));

  const int64_t row_bytes = (header.width * header.bits_per_pixel + 31) / 32 * 4;
  const int64_t present = std::max<int64_t>(0, std::ssize(bytes) - header.pixel_offset);
  const bool is_cut = !header.compressed && present < row_bytes * header.height;
  if (is_cut) RETURN_IF_ERROR(CheckRows(ImageFormat::kBmp, present / row_bytes, header.height));

  const int64_t whole_bytes = header.pixel_offset + row_bytes * header.height;
  const cv::Size size = cv::Size2l(header.width, header.height);
  const int64_t area = PixelsIn(size);
  const int channels = header.bits_per_pixel == 32 ? 4 : 3;
  const int64_t held = area * channels + (is_cut ? whole_bytes : 0);
  RETURN_IF_ERROR(Announce({.pixels = area, .work = area, .bytes = held}, size, channels, options));

  std::string padded;
  if (is_cut) {
    padded.reserve(whole_bytes);
    padded = bytes;
    padded.resize(whole_bytes, '\x80');
    bytes = padded;
  }

  cv::Mat pixels =
      cv::imdecode({reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size())},
                   cv::IMREAD_UNCHANGED);
  if (pixels.empty()) return Unreadable(ImageFormat::kBmp);
  // Many programs leave the fourth byte zero, and mean no transparency by it.
  if (pixels.channels() == 4 && cv::sum(pixels)[3] == 0) pixels += cv::Scalar(0, 0, 0, 255);

  Raster raster;
  raster.full_size = pixels.size();
  raster.pixels = Shrink(pixels, std::min(pixels.channels(), 3), options.min_side);
  if (pixels.channels() > 1) cv::cvtColor(raster.pixels, raster.pixels, cv::COLOR_BGR2RGB);
  return raster;
}

}  // namespace tagbank
