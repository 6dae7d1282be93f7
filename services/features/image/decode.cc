#include "services/features/image/decode.h"

#include <algorithm>
#include <opencv2/core.hpp>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgproc.hpp>
#include <optional>

#include "absl/base/call_once.h"
#include "common/status.h"
#include "services/features/image/colour.h"
#include "services/features/image/readers.h"

namespace tagbank {
namespace {

void ConfigureOpenCv() {
  static absl::once_flag once;
  absl::call_once(once, [] {
    cv::setNumThreads(0);
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  });
  // Intel's kernels ask the CPU for its maker at each call, which in a virtual machine takes longer
  // than copying a row. OpenCV keeps this setting for each thread.
  cv::ipp::setUseIPP(false);
}

absl::StatusOr<Raster> Read(ImageFormat format, std::string_view bytes,
                            const DecodeOptions& options) {
  switch (format) {
    case ImageFormat::kJpeg:
      return ReadJpeg(bytes, options);
    case ImageFormat::kWebp:
      return ReadWebp(bytes, options);
    case ImageFormat::kHeic:
    case ImageFormat::kAvif:
      return ReadHeif(format, bytes, options);
    case ImageFormat::kBmp:
      return ReadBmp(bytes, options);
    case ImageFormat::kRaw:
      return ReadRaw(bytes, options);
    default:
      return ReadWithVips(format, bytes, options);
  }
}

// EXIF's codes 5 to 8 are its codes 1 to 4 after a transposition.
Picture TurnUpright(cv::Mat pixels, cv::Size size, int orientation) {
  if (orientation >= 5 && orientation <= 8) {
    pixels = cv::Mat(pixels.t());
    std::swap(size.width, size.height);
    orientation -= 4;
  }
  if (orientation == 2) cv::flip(pixels, pixels, 1);
  if (orientation == 3) cv::flip(pixels, pixels, -1);
  if (orientation == 4) cv::flip(pixels, pixels, 0);
  return {.pixels = pixels, .width = size.width, .height = size.height};
}

}  // namespace

absl::StatusOr<Picture> DecodeImage(std::string_view bytes, const DecodeOptions& options) {
  if (options.min_side < 1) return Invalid("min_side is ", options.min_side, ", and must be >= 1");
  ConfigureOpenCv();
  RETURN_IF_ERROR(CheckCancelled(options));
  ASSIGN_OR_RETURN(ImageFormat format, SniffFormat(bytes));
  if (format == ImageFormat::kTiff && IsRawTiff(bytes)) format = ImageFormat::kRaw;
  try {
    ASSIGN_OR_RETURN(const Raster raster, Read(format, bytes, options));
    RETURN_IF_ERROR(CheckCancelled(options));
    return TurnUpright(ToSrgb(raster.pixels, raster.profile), raster.full_size, raster.orientation);
  } catch (const std::exception&) {  // OpenCV and libheif throw on some damaged files.
    return Unreadable(format);
  }
}

absl::StatusOr<DecodeCost> EstimateDecoding(std::string_view bytes, int min_side) {
  std::optional<DecodeCost> cost;
  const auto note_and_stop = [&](const DecodeCost& announced) {
    cost = announced;
    return absl::CancelledError();
  };
  const auto stopped = DecodeImage(bytes, {.min_side = min_side, .on_header = note_and_stop});
  if (cost) return *cost;
  return stopped.status();
}

cv::Mat Resize(const cv::Mat& pixels, cv::Size size) {
  ConfigureOpenCv();
  // OpenCV averages areas only when neither axis grows, so shrink first and then enlarge.
  const cv::Size smaller(std::min(size.width, pixels.cols), std::min(size.height, pixels.rows));
  cv::Mat resized = pixels;
  if (resized.size() != smaller) cv::resize(resized, resized, smaller, 0, 0, cv::INTER_AREA);
  if (resized.size() != size) cv::resize(resized, resized, size, 0, 0, cv::INTER_CUBIC);
  return resized;
}

}  // namespace tagbank
