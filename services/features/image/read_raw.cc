// Camera RAW through LibRaw, developed with the camera's white balance.
#include <libraw/libraw.h>
#include <omp.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "common/status.h"
#include "services/features/image/readers.h"
#include "services/features/image/tiff_tags.h"

namespace tagbank {
namespace {

// On the heap, because it is too large for a thread's stack.
std::unique_ptr<LibRaw> NewReader() {
  return std::make_unique<LibRaw>(LIBRAW_OPTIONS_NO_DATAERR_CALLBACK);
}

// The sensor's values, then four 16-bit channels and three 8-bit ones for each developed pixel.
int64_t DevelopingBytes(LibRaw& file, bool half_size) {
  constexpr int64_t kTablesBytes = 8 << 20;
  const libraw_data_t& data = file.imgdata;
  const bool is_mosaic = data.idata.filters != 0;
  const int64_t cells = int64_t{data.sizes.raw_width} * data.sizes.raw_height;
  const int cell_bytes = (is_mosaic ? 2 : 8) * (file.is_floating_point() != 0 ? 3 : 1);
  // A sensor with slanted cells is turned into a second picture, of up to twice the area.
  const int pixel_bytes = (8 + 3) * (file.is_fuji_rotated() != 0 ? 3 : 1);
  return kTablesBytes + cells * cell_bytes + cells / (half_size && is_mosaic ? 4 : 1) * pixel_bytes;
}

absl::Status Check(int code) {
  if (code == LIBRAW_SUCCESS) return absl::OkStatus();
  if (code == LIBRAW_CANCELLED_BY_CALLBACK) return absl::CancelledError("decoding cancelled");
  return Unreadable(ImageFormat::kRaw, libraw_strerror(code));
}

int PollCancelled(void* options, LibRaw_progress /*stage*/, int /*step*/, int /*steps*/) {
  return CheckCancelled(*static_cast<const DecodeOptions*>(options)).ok() ? 0 : 1;
}

}  // namespace

bool IsRawTiff(std::string_view bytes) {
  constexpr int kSubfileType = 254;
  constexpr int kWidth = 256;
  constexpr int kPhotometric = 262;
  constexpr int kMake = 271;
  constexpr int kSubPages = 330;
  constexpr int kDngVersion = 50706;
  constexpr int kColourFilterArray = 32803;
  // The tags come first, so that a damaged RAW file fails as one and is not read as its preview.
  const TiffTags tags(bytes);
  if (tags.Count(kDngVersion) > 0 || tags.Value(kPhotometric) == kColourFilterArray) return true;
  if (tags.Count(kMake) > 0 && tags.Count(kSubPages) > 0 && tags.Value(kSubfileType) == 1)
    return true;
  if (tags.Count(kMake) == 0) return false;
  // LibRaw also opens a developed TIFF that names a camera, and takes its first page for the data.
  const auto file = NewReader();
  return file->open_buffer(bytes.data(), bytes.size()) == LIBRAW_SUCCESS &&
         file->imgdata.sizes.raw_width != tags.Value(kWidth);
}

absl::StatusOr<Raster> ReadRaw(std::string_view bytes, const DecodeOptions& options) {
  // OpenMP keeps this setting for each thread.
  const absl::Cleanup restore = [threads = omp_get_max_threads()] { omp_set_num_threads(threads); };
  omp_set_num_threads(1);

  const auto file = NewReader();
  const libraw_image_sizes_t& sizes = file->imgdata.sizes;
  RETURN_IF_ERROR(Check(file->open_buffer(bytes.data(), bytes.size())));
  RETURN_IF_ERROR(CheckSize(sizes.raw_width, sizes.raw_height));
  RETURN_IF_ERROR(Check(file->adjust_sizes_info_only()));
  Raster raster;
  raster.full_size = {sizes.iwidth, sizes.iheight};  // Upright, as the developed pixels are.
  RETURN_IF_ERROR(CheckSize(sizes.iwidth, sizes.iheight));

  libraw_output_params_t& settings = file->imgdata.params;
  // At half size each 2x2 cell of the sensor is one pixel, and nothing is interpolated.
  settings.half_size = std::min(sizes.iwidth, sizes.iheight) / 2 >= options.min_side ? 1 : 0;
  settings.use_camera_wb = 1;
  settings.gamm[0] = 1 / 2.4;  // The sRGB curve.
  settings.gamm[1] = 12.92;
  DecodeOptions polled = options;
  file->set_progress_handler(PollCancelled, &polled);
  // Asking for the sizes used the first opening up. A second one would not free its stream.
  file->recycle_datastream();
  RETURN_IF_ERROR(Check(file->open_buffer(bytes.data(), bytes.size())));
  const int64_t area = PixelsIn(raster.full_size);
  const int64_t held = DevelopingBytes(*file, settings.half_size != 0);
  const cv::Size developed = settings.half_size != 0 ? raster.full_size / 2 : raster.full_size;
  RETURN_IF_ERROR(Announce({.pixels = area, .work = area, .bytes = held}, developed, 3, options));
  RETURN_IF_ERROR(Check(file->unpack()));
  RETURN_IF_ERROR(Check(file->dcraw_process()));

  cv::Size size;
  int colours = 0;
  int bits = 0;
  file->get_mem_image_format(&size.width, &size.height, &colours, &bits);
  if (size.empty() || (colours != 1 && colours != 3)) return Unreadable(ImageFormat::kRaw);
  const cv::Mat pixels(size, CV_8UC(colours));
  RETURN_IF_ERROR(Check(file->copy_mem_image(pixels.data, static_cast<int>(pixels.step), 0)));
  raster.pixels = Shrink(pixels, colours, options.min_side);
  return raster;
}

}  // namespace tagbank
