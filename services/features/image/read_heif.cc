// HEIC and AVIF through libheif itself, where its pool of tile threads can be switched off.
#include <libheif/heif.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "absl/strings/ascii.h"
#include "common/status.h"
#include "services/features/image/readers.h"

namespace tagbank {
namespace {

using Handle = std::unique_ptr<heif_image_handle, decltype(&heif_image_handle_release)>;

absl::Status Check(ImageFormat format, const heif_error& error) {
  if (error.code == heif_error_Ok) return absl::OkStatus();
  // The message may quote bytes of the file.
  std::string message(absl::StripAsciiWhitespace(error.message));
  std::erase_if(message, [](char c) { return !absl::ascii_isprint(c); });
  return Unreadable(format, message);
}

cv::Size SizeOf(const Handle& image) {
  return {heif_image_handle_get_width(image.get()), heif_image_handle_get_height(image.get())};
}

std::string ProfileOf(const Handle& image) {
  std::string profile(heif_image_handle_get_raw_color_profile_size(image.get()), '\0');
  if (!profile.empty()) heif_image_handle_get_raw_color_profile(image.get(), profile.data());
  return profile;
}

// Whether the file's boxes all end inside it.
bool IsWhole(std::string_view bytes) {
  constexpr size_t kBoxHeaderBytes = 8;
  while (bytes.size() >= kBoxHeaderBytes) {
    uint64_t size = ReadInteger(bytes, 0, 4, std::endian::big);
    if (size == 1) size = ReadInteger(bytes, kBoxHeaderBytes, 8, std::endian::big);
    if (size < kBoxHeaderBytes || size > bytes.size()) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

// These codecs cannot shrink as they decode, but phones store a small copy of the picture. Null
// unless there is one of the right shape and at least the wanted size.
Handle SmallCopyOf(const Handle& image, int min_side) {
  heif_item_id id = 0;
  heif_image_handle* found = nullptr;
  if (heif_image_handle_get_list_of_thumbnail_IDs(image.get(), &id, 1) == 1) {
    heif_image_handle_get_thumbnail(image.get(), id, &found);
  }
  Handle copy(found, heif_image_handle_release);
  if (copy == nullptr) return copy;
  const cv::Size size = SizeOf(copy);
  const cv::Size full = SizeOf(image);
  const bool fits = std::min(size.width, size.height) >= min_side && size.width < full.width &&
                    std::abs(size.aspectRatio() / full.aspectRatio() - 1) < 0.01 &&
                    heif_image_handle_has_alpha_channel(image.get()) == 0;
  if (!fits) copy.reset();
  return copy;
}

// The planes of the whole picture and their RGB, and the codec's own frame for one tile.
int64_t DecodingBytes(ImageFormat format, const Handle& image) {
  heif_colorspace space = heif_colorspace_undefined;
  heif_chroma chroma = heif_chroma_undefined;
  heif_image_handle_get_preferred_decoding_colorspace(image.get(), &space, &chroma);
  const bool has_alpha = heif_image_handle_has_alpha_channel(image.get()) != 0;
  const bool is_deep = heif_image_handle_get_luma_bits_per_pixel(image.get()) > 8;
  const int samples = (chroma == heif_chroma_420 ? 2 : 3) + (has_alpha ? 1 : 0);
  const int plane_bytes = samples * (is_deep ? 2 : 1);
  const int rgb_bytes = has_alpha ? 4 : 3;
  const int codec_bytes = plane_bytes + (format == ImageFormat::kAvif ? 11 : 2);

  const int64_t area = PixelsIn(SizeOf(image));
  heif_image_tiling tiling{};
  heif_image_handle_get_image_tiling(image.get(), 0, &tiling);
  const cv::Size tile = cv::Size2l(tiling.tile_width, tiling.tile_height);
  const int64_t tile_area = CheckSize(tile.width, tile.height).ok() ? PixelsIn(tile) : area;
  return area * (plane_bytes + rgb_bytes) + tile_area * codec_bytes;
}

absl::StatusOr<cv::Mat> ReadPixels(ImageFormat format, const Handle& image, int min_side) {
  const bool has_alpha = heif_image_handle_has_alpha_channel(image.get()) != 0;
  heif_image* decoded = nullptr;
  const heif_error error = heif_decode_image(
      image.get(), &decoded, heif_colorspace_RGB,
      has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB, nullptr);
  const std::unique_ptr<heif_image, decltype(&heif_image_release)> owner(decoded,
                                                                         heif_image_release);
  RETURN_IF_ERROR(Check(format, error));
  int stride = 0;
  uint8_t* data = heif_image_get_plane(decoded, heif_channel_interleaved, &stride);
  if (data == nullptr) return Unreadable(format);
  const cv::Mat pixels(heif_image_get_height(decoded, heif_channel_interleaved),
                       heif_image_get_width(decoded, heif_channel_interleaved),
                       has_alpha ? CV_8UC4 : CV_8UC3, data, stride);
  return Shrink(pixels, 3, min_side);
}

}  // namespace

absl::StatusOr<Raster> ReadHeif(ImageFormat format, std::string_view bytes,
                                const DecodeOptions& options) {
  static const heif_error initialised = heif_init(nullptr);
  RETURN_IF_ERROR(Check(format, initialised));
  const std::unique_ptr<heif_context, decltype(&heif_context_free)> file(heif_context_alloc(),
                                                                         heif_context_free);
  heif_context_set_max_decoding_threads(file.get(), 0);
  RETURN_IF_ERROR(Check(format, heif_context_read_from_memory_without_copy(file.get(), bytes.data(),
                                                                           bytes.size(), nullptr)));
  heif_image_handle* primary = nullptr;
  RETURN_IF_ERROR(Check(format, heif_context_get_primary_image_handle(file.get(), &primary)));
  const Handle image(primary, heif_image_handle_release);

  // libheif applies the container's rotation, which the EXIF orientation only repeats.
  Raster raster;
  raster.full_size = SizeOf(image);
  RETURN_IF_ERROR(CheckSize(raster.full_size.width, raster.full_size.height));
  raster.profile = ProfileOf(image);
  // A file that is cut short must fail, though its small copy may have survived.
  const Handle copy = SmallCopyOf(image, options.min_side);
  const Handle& source = copy != nullptr && IsWhole(bytes) ? copy : image;
  if (std::string own = ProfileOf(source); !own.empty()) raster.profile = std::move(own);
  RETURN_IF_ERROR(CheckSize(SizeOf(source).width, SizeOf(source).height));
  const DecodeCost cost{.pixels = PixelsIn(raster.full_size),
                        .work = PixelsIn(SizeOf(source)),
                        .bytes = DecodingBytes(format, source) + std::ssize(bytes)};
  RETURN_IF_ERROR(Announce(cost, SizeOf(source), 3, options));
  ASSIGN_OR_RETURN(raster.pixels, ReadPixels(format, source, options.min_side));
  return raster;
}

}  // namespace tagbank
