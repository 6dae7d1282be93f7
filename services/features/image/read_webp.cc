// WebP through libwebp itself, which shrinks as it decodes and can read a file that is cut short.
#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "common/status.h"
#include "services/features/image/readers.h"

namespace tagbank {
namespace {

constexpr size_t kStepBytes = size_t{256} << 10;  // Decoded between two polls for cancellation.

std::string_view Chunk(const WebPDemuxer* file, const char* name) {
  WebPChunkIterator found;
  if (WebPDemuxGetChunk(file, name, 1, &found) == 0) return {};
  const absl::Cleanup release = [&] { WebPDemuxReleaseChunkIterator(&found); };
  return {reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size};
}

// Where a frame goes on the shrunk canvas. An animation's first frame need not fill it.
cv::Rect PlaceOf(const WebPIterator& frame, cv::Size full, cv::Size shrunk) {
  const auto across = [&](int64_t x) { return static_cast<int>(x * shrunk.width / full.width); };
  const auto down = [&](int64_t y) { return static_cast<int>(y * shrunk.height / full.height); };
  const cv::Point start(across(frame.x_offset), down(frame.y_offset));
  const cv::Size size(std::max(1, across(frame.width)), std::max(1, down(frame.height)));
  return cv::Rect(start, size) & cv::Rect({}, shrunk);
}

// Lossy colours are decoded a few rows at a time. Lossless ones are held whole, and so is alpha,
// beside its own lossless coding.
int64_t FrameBytes(const WebPIterator& frame) {
  constexpr int kLossy = 1;
  constexpr int kRows = 128;
  WebPBitstreamFeatures features{};
  WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features);
  const int lossy_bytes = frame.has_alpha != 0 ? 5 : 0;
  const int pixel_bytes = features.format == kLossy ? lossy_bytes : 4;
  return PixelsIn({frame.width, frame.height}) * pixel_bytes * 9 / 8 + int64_t{frame.width} * kRows;
}

// Decodes `frame` to the size of `rgba`, and into it.
absl::Status ReadFrame(const WebPIterator& frame, const DecodeOptions& options,
                       const cv::Mat& rgba) {
  WebPDecoderConfig config;
  if (rgba.empty() || WebPInitDecoderConfig(&config) == 0) return Unreadable(ImageFormat::kWebp);
  config.options.use_scaling = rgba.size() == cv::Size(frame.width, frame.height) ? 0 : 1;
  config.options.scaled_width = rgba.cols;
  config.options.scaled_height = rgba.rows;
  config.output.colorspace = MODE_RGBA;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {.rgba = rgba.data,
                          .stride = static_cast<int>(rgba.step),
                          .size = static_cast<size_t>(rgba.dataend - rgba.data)};
  const std::unique_ptr<WebPIDecoder, decltype(&WebPIDelete)> decoder(
      WebPIDecode(nullptr, 0, &config), WebPIDelete);
  VP8StatusCode state = VP8_STATUS_SUSPENDED;
  for (size_t end = 0; state == VP8_STATUS_SUSPENDED && end < frame.fragment.size;) {
    RETURN_IF_ERROR(CheckCancelled(options));
    end = std::min(end + kStepBytes, frame.fragment.size);
    state = WebPIUpdate(decoder.get(), frame.fragment.bytes, end);
  }
  int rows = 0;
  if (WebPIDecGetRGB(decoder.get(), &rows, nullptr, nullptr, nullptr) == nullptr) rows = 0;
  return CheckRows(ImageFormat::kWebp, int64_t{rows} * frame.height / rgba.rows, frame.height);
}

}  // namespace

absl::StatusOr<Raster> ReadWebp(std::string_view bytes, const DecodeOptions& options) {
  const WebPData data{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
  cv::Size size;
  if (WebPGetInfo(data.bytes, data.size, &size.width, &size.height) == 0) {
    return Unreadable(ImageFormat::kWebp);
  }
  RETURN_IF_ERROR(CheckSize(size.width, size.height));

  WebPDemuxState state = WEBP_DEMUX_PARSING_HEADER;
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> file(
      WebPDemuxPartial(&data, &state), WebPDemuxDelete);
  WebPIterator frame;
  if (WebPDemuxGetFrame(file.get(), 1, &frame) == 0 || frame.height < 1) {
    return Unreadable(ImageFormat::kWebp);
  }
  const absl::Cleanup release = [&] { WebPDemuxReleaseIterator(&frame); };

  const int64_t area = PixelsIn(size);
  const int64_t held = FrameBytes(frame);
  RETURN_IF_ERROR(Announce({.pixels = area, .work = area, .bytes = held}, size, 4, options));

  const cv::Mat canvas(ShrunkSize(size, options.min_side), CV_8UC4, cv::Scalar());
  RETURN_IF_ERROR(ReadFrame(frame, options, canvas(PlaceOf(frame, size, canvas.size()))));
  return Raster{.pixels = Shrink(canvas, 3, options.min_side),
                .full_size = size,
                .orientation = ExifOrientation(Chunk(file.get(), "EXIF")),
                .profile = std::string(Chunk(file.get(), "ICCP"))};
}

}  // namespace tagbank
