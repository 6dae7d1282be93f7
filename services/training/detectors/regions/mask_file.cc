#include "services/training/detectors/regions/mask_file.h"

#include <png.h>

#include <algorithm>
#include <csetjmp>
#include <cstdint>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "common/status.h"

namespace tagbank {
namespace {

// Rows are kept at their full width, so this bounds the memory.
constexpr int kMaxMaskWidth = 65'535;

void ReadBytes(png_structp png, png_bytep out, size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "");
  std::memcpy(out, rest.data(), count);
  rest.remove_prefix(count);
}

// libpng fails by jumping, so `calls` must own nothing that has a destructor.
template <typename Calls>
absl::Status Attempt(png_structp png, const Calls& calls) {
  if (setjmp(png_jmpbuf(png)) != 0) return Invalid("the mask is not a PNG, or is damaged");
  calls();
  return absl::OkStatus();
}

// The pixel at the middle of part `index`, of `parts` equal parts of `size`.
int Middle(int index, int parts, int size) {
  return static_cast<int>(((int64_t{2} * index) + 1) * size / (2 * parts));
}

absl::Status CheckSize(cv::Size size, cv::Size expected) {
  if (size != expected) {
    const bool turned = size == cv::Size(expected.height, expected.width);
    return Invalid("the mask is ", size.width, " x ", size.height, ", and its picture ",
                   expected.width, " x ", expected.height,
                   turned ? "; a mask must match the picture as shown, after EXIF rotation" : "");
  }
  if (size.width > kMaxMaskWidth) return Invalid("a mask is at most ", kMaxMaskWidth, " wide");
  return absl::OkStatus();
}

// `rows` are those of the result, still at their full `width`.
absl::StatusOr<cv::Mat1i> ValuesOf(const cv::Mat1b& rows, int width, int channels, int bytes) {
  cv::Mat1i values(rows.rows, std::min(width, kMaskSide));
  for (int y = 0; y < values.rows; ++y) {
    for (int x = 0; x < values.cols; ++x) {
      const uint8_t* pixel = &rows(y, Middle(x, values.cols, width) * channels * bytes);
      if (channels >= 3 && !std::equal(pixel, pixel + (2 * bytes), pixel + bytes)) {
        return Invalid("the mask holds colours; save it as a grey or palette PNG of class numbers");
      }
      values(y, x) = bytes == 1 ? pixel[0] : (pixel[0] << 8) + pixel[1];
    }
  }
  return values;
}

}  // namespace

absl::StatusOr<cv::Mat1i> DecodeMask(std::string_view bytes, cv::Size expected) {
  png_structp png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp at, const char*) { png_longjmp(at, 1); },
      [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(png);
  CHECK(info != nullptr);
  const absl::Cleanup release = [&] { png_destroy_read_struct(&png, &info, nullptr); };
  png_set_read_fn(png, &bytes, ReadBytes);
  RETURN_IF_ERROR(Attempt(png, [&] { png_read_info(png, info); }));
  const cv::Size size(static_cast<int>(png_get_image_width(png, info)),
                      static_cast<int>(png_get_image_height(png, info)));
  RETURN_IF_ERROR(CheckSize(size, expected));

  int passes = 0;
  RETURN_IF_ERROR(Attempt(png, [&] {
    png_set_packing(png);  // A byte for each value of under 8 bits, unscaled.
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  }));
  cv::Mat1b rows(std::min(size.height, kMaskSide), static_cast<int>(png_get_rowbytes(png, info)));
  RETURN_IF_ERROR(Attempt(png, [&] {
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0, kept = 0; y < size.height; ++y) {
        const bool keep = y == Middle(kept, rows.rows, size.height);
        png_read_row(png, keep ? rows[kept++] : nullptr, nullptr);
      }
    }
  }));
  return ValuesOf(rows, size.width, png_get_channels(png, info), png_get_bit_depth(png, info) / 8);
}

}  // namespace tagbank
