// Camera RAW through LibRaw, developed with the camera's white balance.
#include <libraw/libraw.h>
#include <omp.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "common/status.h"
#include "services/features/image/readers.h"

namespace tagbank {
namespace {

// Too large for a thread's stack.
class RawFile : public LibRaw {
 public:
  RawFile() : LibRaw(LIBRAW_OPTIONS_NO_DATAERR_CALLBACK) {}

  int Open(std::string_view bytes) { return open_buffer(bytes.data(), bytes.size()); }

  // LibRaw keeps what it parsed of a TIFF's pages to itself and its subclasses.
  const tiff_ifd_t& first_page() const { return tiff_ifd[0]; }
};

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
  constexpr int kColourFilterArray = 32803;
  const auto file = std::make_unique<RawFile>();
  const bool opened = file->Open(bytes) == LIBRAW_SUCCESS;
  const tiff_ifd_t& page = file->first_page();
  if (file->imgdata.idata.dng_version != 0 || page.phint == kColourFilterArray) return true;
  // A damaged RAW file must fail as one, and not be read as the preview on its first page.
  const bool is_preview = (page.newsubfiletype & 1) != 0;
  if (!opened) return is_preview && file->imgdata.idata.make[0] != '\0';
  // LibRaw also opens a developed TIFF that names a camera, and takes its first page for the data.
  return page.t_width != file->imgdata.sizes.raw_width;
}

absl::StatusOr<Raster> ReadRaw(std::string_view bytes, const DecodeOptions& options) {
  // OpenMP keeps this setting for each thread.
  const absl::Cleanup restore = [threads = omp_get_max_threads()] { omp_set_num_threads(threads); };
  omp_set_num_threads(1);

  const auto file = std::make_unique<RawFile>();
  const libraw_image_sizes_t& sizes = file->imgdata.sizes;
  RETURN_IF_ERROR(Check(file->Open(bytes)));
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
  RETURN_IF_ERROR(Check(file->Open(bytes)));  // Asking for the sizes used the first opening up.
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
