// Camera RAW through LibRaw, developed with the camera's white balance.
#include <libraw/libraw.h>
#include <omp.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "common/status.h"
#include "services/features/image/readers.h"

namespace tagbank {
namespace {

// On the heap, because it is too large for a thread's stack.
std::unique_ptr<LibRaw> NewReader() {
  return std::make_unique<LibRaw>(LIBRAW_OPTIONS_NO_DATAERR_CALLBACK);
}

// The numeric tags of a TIFF's first page; of a list, its place in the file.
absl::flat_hash_map<uint64_t, uint64_t> FirstPageTags(std::string_view bytes) {
  constexpr int kEntryBytes = 12;
  constexpr int kShortType = 3;
  const auto order = bytes.starts_with("II") ? std::endian::little : std::endian::big;
  const auto field = [&](uint64_t at, size_t size) { return ReadInteger(bytes, at, size, order); };
  absl::flat_hash_map<uint64_t, uint64_t> tags;
  if (field(2, 2) != 42) return tags;  // BigTIFF, which cameras do not write.
  const uint64_t page = field(4, 4);
  for (uint64_t i = 0; i < field(page, 2); ++i) {
    const uint64_t entry = page + 2 + i * kEntryBytes;
    tags[field(entry, 2)] = field(entry + 8, field(entry + 2, 2) == kShortType ? 2 : 4);
  }
  return tags;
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
  auto tags = FirstPageTags(bytes);
  if (tags.contains(kDngVersion) || tags[kPhotometric] == kColourFilterArray) return true;
  if (tags.contains(kMake) && tags.contains(kSubPages) && tags[kSubfileType] == 1) return true;
  if (!tags.contains(kMake)) return false;
  // LibRaw also opens a developed TIFF that names a camera, and takes its first page for the data.
  const auto file = NewReader();
  return file->open_buffer(bytes.data(), bytes.size()) == LIBRAW_SUCCESS &&
         file->imgdata.sizes.raw_width != tags[kWidth];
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
  // Asking for the sizes used the first opening up.
  RETURN_IF_ERROR(Check(file->open_buffer(bytes.data(), bytes.size())));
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
