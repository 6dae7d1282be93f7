// PNG, TIFF, GIF and JPEG XL through libvips, pulled strip by strip on the calling thread.
#define VIPS_DISABLE_COMPAT  // Its old names are macros, such as Rect.
#include <vips/vips.h>

#include <algorithm>
#include <array>
#include <memory>
#include <opencv2/core.hpp>

#include "absl/base/call_once.h"
#include "absl/log/check.h"
#include "common/status.h"
#include "services/features/image/colour.h"
#include "services/features/image/readers.h"
#include "services/features/image/tiff_tags.h"

namespace tagbank {
namespace {

constexpr int kTileWidth = 322;  // A TIFF tag.

// libvips keeps the last rows that it has read. If it read them singly, they take twice their size.
constexpr int kCachedRows = 1280;

struct Unref {
  void operator()(void* object) const { g_object_unref(object); }
};
using Image = std::unique_ptr<VipsImage, Unref>;

// Runs on first use, because libvips loads all its plug-ins at the start and JPEG needs none.
void StartVips() {
  static absl::once_flag once;
  absl::call_once(once, [] {
    const GLogFunc ignore = [](const char*, GLogLevelFlags, const char*, void*) {};
    g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, ignore, nullptr);
    CHECK_EQ(VIPS_INIT("tagbank"), 0) << vips_error_buffer();
    vips_concurrency_set(1);
    vips_cache_set_max(0);
    // All threads share one error buffer, so its text could be about someone else's picture.
    vips_error_freeze();
    vips_operation_block_set("VipsForeignLoad", TRUE);
    for (const char* loader : {"VipsForeignLoadPngBuffer", "VipsForeignLoadTiffBuffer",
                               "VipsForeignLoadNsgifBuffer", "VipsForeignLoadJxlBuffer"}) {
      vips_operation_block_set(loader, FALSE);
    }
  });
}

auto LoaderOf(ImageFormat format) {
  if (format == ImageFormat::kPng) return vips_pngload_buffer;
  if (format == ImageFormat::kTiff) return vips_tiffload_buffer;
  if (format == ImageFormat::kGif) return vips_gifload_buffer;
  return vips_jxlload_buffer;
}

bool IsInterlacedPng(ImageFormat format, std::string_view bytes) {
  constexpr int kInterlaceField = 28;
  return format == ImageFormat::kPng &&
         ReadInteger(bytes, kInterlaceField, 1, std::endian::big) != 0;
}

// Reads the header. Null on failure.
Image Open(ImageFormat format, std::string_view bytes, VipsFailOn fail_on) {
  // libvips would put a large picture that it cannot read in strips into a temporary file.
  const gboolean in_memory = IsInterlacedPng(format, bytes) ? TRUE : FALSE;
  VipsImage* image = nullptr;
  LoaderOf(format)(const_cast<char*>(bytes.data()), bytes.size(), &image, "access",
                   VIPS_ACCESS_SEQUENTIAL, "fail_on", fail_on, "memory", in_memory, nullptr);
  return Image(image);
}

std::string ProfileOf(VipsImage* image) {
  const void* data = nullptr;
  size_t size = 0;
  if (vips_image_get_blob(image, VIPS_META_ICC_NAME, &data, &size) != 0) return {};
  return {static_cast<const char*>(data), size};
}

// Converts the rarer kinds of TIFF to grey, RGB or CMYK in a type that OpenCV has. Null on failure.
Image WithPlainSamples(Image image) {
  VipsImage* plain = nullptr;
  if (image->Type == VIPS_INTERPRETATION_LAB || image->Type == VIPS_INTERPRETATION_LABS ||
      image->Type == VIPS_INTERPRETATION_LABQ || image->Type == VIPS_INTERPRETATION_XYZ) {
    vips_colourspace(image.get(), &plain, VIPS_INTERPRETATION_sRGB, nullptr);
  } else if (vips_band_format_isint(image->BandFmt) != 0 && image->BandFmt != VIPS_FORMAT_UCHAR &&
             image->BandFmt != VIPS_FORMAT_USHORT) {
    vips_msb(image.get(), &plain, nullptr);
  } else if (vips_band_format_isint(image->BandFmt) == 0) {
    vips_cast_float(image.get(), &plain, nullptr);
  } else {
    return image;
  }
  return Image(plain);
}

int DepthOf(const VipsImage& image) {
  if (image.BandFmt == VIPS_FORMAT_UCHAR) return CV_8U;
  return image.BandFmt == VIPS_FORMAT_USHORT ? CV_16U : CV_32F;
}

int ColoursOf(const VipsImage& image) {
  if (image.Type == VIPS_INTERPRETATION_CMYK && image.Bands >= 4) return 4;
  return image.Bands >= 3 ? 3 : 1;
}

// The pixels that libtiff and libvips hold at once: some strips, or some rows of tiles.
int64_t TiffPixelsHeld(std::string_view bytes, const VipsImage& image) {
  constexpr int kCompression = 259;
  constexpr int kPhotometric = 262;
  constexpr int kRowsPerStrip = 278;
  constexpr int kPlanes = 284;
  constexpr int kTileHeight = 323;
  constexpr int kYCbCr = 6;
  constexpr int kLongestWholeStrip = 128;
  // None, three kinds of fax, LZW, two codes for Deflate, and PackBits.
  constexpr auto kReadByRow = std::to_array<uint64_t>({1, 2, 3, 4, 5, 8, 32946, 32773});
  const TiffTags tags(bytes);
  const auto side = [&](int tag, int64_t most) {
    return static_cast<int64_t>(std::min<uint64_t>(tags.Value(tag), most));
  };
  if (tags.Count(kTileWidth) > 0) {
    constexpr int kLongestTile = 1 << 20;
    const int64_t width = side(kTileWidth, kLongestTile);
    const int64_t height = side(kTileHeight, kLongestTile);
    return (image.Xsize + 2 * width) * height * (height < image.Ysize ? 2 : 1);
  }
  const int64_t rows =
      tags.Value(kRowsPerStrip) > 0 ? side(kRowsPerStrip, image.Ysize) : image.Ysize;
  const bool by_row = std::ranges::count(kReadByRow, tags.Value(kCompression)) > 0 &&
                      tags.Value(kPlanes) != 2 && tags.Value(kPhotometric) != kYCbCr;
  const bool is_split = by_row && rows > kLongestWholeStrip;
  return (is_split ? std::min(kCachedRows, image.Ysize) : 4 * rows) * image.Xsize;
}

// libvips makes up the strips and tiles that a file lacks, so their bytes are counted instead.
absl::Status CheckCutTiff(std::string_view bytes, int height) {
  const TiffTags tags(bytes);
  const bool is_tiled = tags.Count(kTileWidth) > 0;
  const int offsets = is_tiled ? 324 : 273;
  const int lengths = is_tiled ? 325 : 279;
  const uint64_t parts = tags.Count(offsets);
  double present = 0;
  for (uint64_t i = 0; i < parts; ++i) {
    const uint64_t room = bytes.size() - std::min<uint64_t>(tags.Value(offsets, i), bytes.size());
    const uint64_t length = tags.Value(lengths, i);
    present += room >= length ? 1 : static_cast<double>(room) / static_cast<double>(length);
  }
  if (parts == 0) return absl::OkStatus();
  const double share = present / static_cast<double>(parts);
  return CheckRows(ImageFormat::kTiff, static_cast<int64_t>(share * height), height);
}

absl::Status CheckAndAnnounce(ImageFormat format, std::string_view bytes, VipsImage* image,
                              const DecodeOptions& options) {
  RETURN_IF_ERROR(CheckSize(image->Xsize, image->Ysize));
  const cv::Size size(image->Xsize, image->Ysize);
  const int64_t area = PixelsIn(size);
  const auto pixel_bytes = static_cast<int64_t>(VIPS_IMAGE_SIZEOF_PEL(image));
  int64_t held = pixel_bytes * size.width * std::min(kCachedRows, size.height);
  if (format == ImageFormat::kTiff) {
    // libtiff copies a strip before it decodes it, and that may be the whole file.
    held += TiffPixelsHeld(bytes, *image) * pixel_bytes + std::ssize(bytes);
  } else if (format == ImageFormat::kGif) {
    held += area * 10;  // Mostly the canvas, and its copy for a frame that is to be undone.
  } else if (format == ImageFormat::kJpegXl) {
    held += area * (pixel_bytes + 4L * image->Bands);
  } else if (IsInterlacedPng(format, bytes)) {
    held = area * pixel_bytes * 2;
  } else {
    held *= 2;
  }
  return Announce({.pixels = area, .work = area, .bytes = held}, size, pixel_bytes, options);
}

absl::StatusOr<cv::Mat> ReadRows(ImageFormat format, VipsImage* image,
                                 const DecodeOptions& options) {
  const int depth = DepthOf(*image);
  RowShrinker shrinker({image->Xsize, image->Ysize},
                       CV_MAKETYPE(depth == CV_8U ? CV_8U : CV_16U, ColoursOf(*image)),
                       options.min_side);
  const std::unique_ptr<VipsRegion, Unref> region(vips_region_new(image));
  for (int top = 0; top < image->Ysize; top += kStripRows) {
    RETURN_IF_ERROR(CheckCancelled(options));
    const VipsRect area{0, top, image->Xsize, std::min(kStripRows, image->Ysize - top)};
    if (vips_region_prepare(region.get(), &area) != 0) {
      if (top == 0) return Unreadable(format);
      RETURN_IF_ERROR(CheckRows(format, top, image->Ysize));
      break;
    }
    cv::Mat strip(area.height, area.width, CV_MAKETYPE(depth, image->Bands),
                  VIPS_REGION_ADDR(region.get(), 0, top), VIPS_REGION_LSKIP(region.get()));
    if (depth == CV_32F) strip.convertTo(strip, CV_16U, 0xFFFF);
    shrinker.Add(strip);
  }
  return shrinker.Finish();
}

// libvips refuses a GIF that is cut anywhere, even frames after the one we read. Told to go on, it
// leaves the rows that it lacks transparent.
absl::Status CheckCutGif(std::string_view bytes) {
  const Image image = Open(ImageFormat::kGif, bytes, VIPS_FAIL_ON_NONE);
  if (image == nullptr) return Unreadable(ImageFormat::kGif);
  if (vips_image_get_n_pages(image.get()) > 1) return absl::OkStatus();
  const std::unique_ptr<VipsRegion, Unref> region(vips_region_new(image.get()));
  int rows = 0;
  for (VipsRect area{0, 0, image->Xsize, 1}; area.top < image->Ysize; ++area.top) {
    if (vips_region_prepare(region.get(), &area) != 0) break;
    const cv::Mat row(1, image->Xsize * image->Bands, CV_8U,
                      VIPS_REGION_ADDR(region.get(), 0, area.top));
    if (cv::hasNonZero(row)) ++rows;
  }
  return CheckRows(ImageFormat::kGif, rows, image->Ysize);
}

}  // namespace

absl::StatusOr<Raster> ReadWithVips(ImageFormat format, std::string_view bytes,
                                    const DecodeOptions& options) {
  StartVips();
  Image image = Open(format, bytes, VIPS_FAIL_ON_TRUNCATED);
  const bool is_cut_gif = image == nullptr && format == ImageFormat::kGif;
  if (is_cut_gif) image = Open(format, bytes, VIPS_FAIL_ON_NONE);
  if (image == nullptr) return Unreadable(format);
  RETURN_IF_ERROR(CheckAndAnnounce(format, bytes, image.get(), options));
  if (is_cut_gif) RETURN_IF_ERROR(CheckCutGif(bytes));
  if (format == ImageFormat::kTiff) RETURN_IF_ERROR(CheckCutTiff(bytes, image->Ysize));

  Raster raster;
  raster.full_size = {image->Xsize, image->Ysize};
  raster.orientation = vips_image_get_orientation(image.get());
  raster.profile = ProfileOf(image.get());
  image = WithPlainSamples(std::move(image));
  if (image == nullptr || image->Bands > CV_CN_MAX) return Unreadable(format);
  if (raster.profile.empty() && DepthOf(*image) == CV_32F) raster.profile = LinearRgbProfile();
  ASSIGN_OR_RETURN(raster.pixels, ReadRows(format, image.get(), options));
  return raster;
}

std::string_view DefaultCmykProfile() {
  static VipsBlob* const profile = [] {
    StartVips();
    VipsBlob* blob = nullptr;
    CHECK_EQ(vips_profile_load("cmyk", &blob, nullptr), 0);
    return blob;
  }();
  size_t size = 0;
  const void* data = vips_blob_get(profile, &size);
  return {static_cast<const char*>(data), size};
}

}  // namespace tagbank
