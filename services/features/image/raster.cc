#include "services/features/image/raster.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <opencv2/imgproc.hpp>

#include "common/status.h"

namespace tagbank {
namespace {

constexpr int kMaxSide = 1'000'000;  // Bounds the memory of one strip of rows.
constexpr int kMinRowsPercent = 90;
constexpr int kMaxAspect = 16;
constexpr int kCmykChannels = 4;

template <typename Sample>
void LayOverWhite(const cv::Mat& row, cv::Mat& opaque) {
  constexpr uint32_t kMax = std::numeric_limits<Sample>::max();
  const int stride = row.channels();
  const int colours = opaque.channels();
  const uint32_t white = colours == kCmykChannels ? 0 : kMax;
  const auto* in = row.ptr<Sample>();
  auto* out = opaque.ptr<Sample>();
  for (int x = row.cols; x > 0; --x, in += stride, out += colours) {
    const uint32_t alpha = in[colours];
    const uint32_t behind = white * (kMax - alpha) + kMax / 2;
    for (int c = 0; c < colours; ++c) out[c] = (in[c] * alpha + behind) / kMax;
  }
}

}  // namespace

absl::Status CheckSize(int64_t width, int64_t height) {
  if (width < 1 || height < 1) return Invalid("the picture has no pixels: ", width, "x", height);
  if (width > kMaxPixels / height || std::max(width, height) > kMaxSide) {
    return Invalid("the picture is too large: ", width, "x", height, " pixels, and the limit is ",
                   kMaxPixels / 1'000'000, " megapixels and ", kMaxSide, " pixels a side");
  }
  return absl::OkStatus();
}

absl::Status Announce(DecodeCost cost, cv::Size rows, int64_t pixel_bytes,
                      const DecodeOptions& options) {
  if (!options.on_header) return absl::OkStatus();
  constexpr int64_t kCodecStateBytes = 1 << 20;
  constexpr int kSumBytes = 4 * sizeof(float);
  constexpr int kSrgbCopiesBytes = 2 * 3;  // After the profile, and after turning.
  cost.bytes += kCodecStateBytes + rows.width * (pixel_bytes + kSumBytes) +
                PixelsIn(ShrunkSize(rows, options.min_side)) * (pixel_bytes + kSrgbCopiesBytes);
  return options.on_header(cost);
}

absl::Status CheckRows(ImageFormat format, int64_t rows, int64_t height) {
  if (rows * 100 >= height * kMinRowsPercent) return absl::OkStatus();
  return Invalid("the ", FormatName(format), " file is truncated or damaged: only ", rows,
                 " of its ", height, " rows can be read");
}

absl::Status CheckCancelled(const DecodeOptions& options) {
  if (options.cancelled && options.cancelled()) return absl::CancelledError("decoding cancelled");
  return absl::OkStatus();
}

absl::Status Unreadable(ImageFormat format, std::string_view detail) {
  return Invalid("the ", FormatName(format),
                 " file is truncated, damaged or of an unsupported kind",
                 detail.empty() ? "" : ": ", detail);
}

uint64_t ReadInteger(std::string_view bytes, uint64_t offset, size_t size, std::endian order) {
  std::string field(bytes.substr(std::min<uint64_t>(offset, bytes.size()), size));
  if (order == std::endian::little) std::ranges::reverse(field);
  uint64_t value = 0;
  for (const char byte : field) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

int ExifOrientation(std::string_view exif) {
  constexpr std::string_view kPrefix("Exif\0\0", 6);
  const std::string block = absl::StrCat(exif.starts_with(kPrefix) ? "" : kPrefix, exif);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const uint8_t*>(block.data()), block.size()),
      exif_data_unref);
  if (data == nullptr) return 1;
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

cv::Size ShrunkSize(cv::Size size, int min_side) {
  // Stopping at twice the wanted size leaves the last, exact resize room to smooth the unevenness
  // of whole-row bands. Shrinking by less than half would cost more than it saves.
  const double target = 2.0 * min_side;
  const int short_side = std::min(size.width, size.height);
  const double scale = short_side >= 2 * target ? target / short_side : 1;
  const double longest = kMaxAspect * std::max(target, short_side * scale);
  const auto shrink = [&](int side) { return cvRound(std::min(side * scale, longest)); };
  return {shrink(size.width), shrink(size.height)};
}

RowShrinker::RowShrinker(cv::Size size, int type, int min_side)
    : size_(size), shrunk_(ShrunkSize(size, min_side), type), opaque_row_(1, size.width, type) {
  if (shrunk_.size() != size) sum_ = cv::Mat::zeros(1, size.width, CV_32FC(shrunk_.channels()));
}

void RowShrinker::Add(const cv::Mat& rows) {
  const bool has_alpha = rows.channels() > shrunk_.channels();
  const auto lay = rows.depth() == CV_8U ? LayOverWhite<uint8_t> : LayOverWhite<uint16_t>;
  for (int y = 0; y < rows.rows; ++y) {
    if (has_alpha) lay(rows.row(y), opaque_row_);
    AddOpaqueRow(has_alpha ? opaque_row_ : rows.row(y));
  }
}

void RowShrinker::AddOpaqueRow(const cv::Mat& row) {
  if (sum_.empty()) {
    row.copyTo(shrunk_.row(rows_out_++));
    return;
  }
  cv::accumulate(row, sum_);
  const int64_t band_end = ((rows_out_ + 1L) * size_.height + shrunk_.rows / 2) / shrunk_.rows;
  if (++rows_in_ < band_end) return;
  cv::Mat narrow;
  cv::resize(sum_, narrow, {shrunk_.cols, 1}, 0, 0, cv::INTER_AREA);
  narrow.convertTo(shrunk_.row(rows_out_++), shrunk_.depth(), 1.0 / (rows_in_ - band_start_));
  sum_ = cv::Scalar();
  band_start_ = rows_in_;
}

cv::Mat RowShrinker::Finish() {
  const int grey = shrunk_.depth() == CV_8U ? 0x80 : 0x8080;
  shrunk_.rowRange(rows_out_, shrunk_.rows).setTo(cv::Scalar::all(grey));
  return shrunk_;
}

cv::Mat Shrink(const cv::Mat& pixels, int colours, int min_side) {
  RowShrinker shrinker(pixels.size(), CV_MAKETYPE(pixels.depth(), colours), min_side);
  shrinker.Add(pixels);
  return shrinker.Finish();
}

}  // namespace tagbank
