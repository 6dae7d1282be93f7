#include "services/features/image/jpeg_means.h"

#include <algorithm>
#include <cstdio>
#include <new>
#include <string_view>

// clang-format off: jpeglib.h needs <cstdio>.
#include <jpeglib.h>
// clang-format on

namespace tagbank {
namespace {

// One component's means, and a window of whole blocks through which libjpeg reads and writes a few
// rows of them. All of it lives in libjpeg's own pool, since libjpeg fails by longjmp.
struct Plane {
  JCOEF* means;
  JBLOCKARRAY window;
  size_t width;
  size_t first_row = 0;  // Of the window.
  size_t unsaved_rows = 0;
};

jvirt_barray_ptr NewPlane(j_common_ptr info, int pool, boolean /*pre_zero*/, JDIMENSION width,
                          JDIMENSION height, JDIMENSION window_rows) {
  const size_t blocks = size_t{width} * height;
  auto* means = static_cast<JCOEF*>(info->mem->alloc_large(info, pool, blocks * sizeof(JCOEF)));
  std::fill_n(means, blocks, 0);
  JBLOCKARRAY window = info->mem->alloc_barray(info, pool, width, window_rows);
  void* place = info->mem->alloc_small(info, pool, sizeof(Plane));
  for (size_t y = 0; y < window_rows; ++y) {
    for (size_t x = 0; x < width; ++x) std::ranges::fill(window[y][x], 0);
  }
  return reinterpret_cast<jvirt_barray_ptr>(
      new (place) Plane{.means = means, .window = window, .width = width});
}

JBLOCKARRAY MoveWindow(j_common_ptr info, jvirt_barray_ptr handle, JDIMENSION first_row,
                       JDIMENSION rows, boolean writable) {
  Plane& plane = *reinterpret_cast<Plane*>(handle);
  for (size_t y = 0; y < plane.unsaved_rows; ++y) {
    JCOEF* means = plane.means + (plane.first_row + y) * plane.width;
    for (size_t x = 0; x < plane.width; ++x) means[x] = plane.window[y][x][0];
  }
  plane.unsaved_rows = 0;
  const bool is_detail = reinterpret_cast<j_decompress_ptr>(info)->Ss != 0;
  if (writable != FALSE && is_detail) return plane.window;

  for (size_t y = 0; y < rows; ++y) {
    const JCOEF* means = plane.means + (first_row + y) * plane.width;
    for (size_t x = 0; x < plane.width; ++x) {
      // A skipped scan leaves stray coefficients behind.
      if (writable == FALSE) std::ranges::fill(plane.window[y][x], 0);
      plane.window[y][x][0] = means[x];
    }
  }
  plane.first_row = first_row;
  if (writable != FALSE) plane.unsaved_rows = rows;
  return plane.window;
}

// Within a scan's data, 0xFF is followed by zero, by more 0xFF, or by a restart marker's code.
size_t EndOfScan(std::string_view data) {
  for (size_t at = data.find('\xFF'); at != std::string_view::npos && at + 1 < data.size();
       at = data.find('\xFF', at + 1)) {
    const auto code = static_cast<unsigned char>(data[at + 1]);
    if (code != 0 && code != 0xFF && (code & ~7) != JPEG_RST0) return at;
  }
  return data.size();
}

}  // namespace

void KeepOnlyBlockMeans(jpeg_decompress_struct& info) {
  info.mem->request_virt_barray = NewPlane;
  info.mem->access_virt_barray = MoveWindow;
  info.do_block_smoothing = FALSE;
}

void SkipScanOfDetail(jpeg_decompress_struct& info) {
  if (info.Ss == 0) return;
  jpeg_source_mgr& source = *info.src;
  const size_t length =
      EndOfScan({reinterpret_cast<const char*>(source.next_input_byte), source.bytes_in_buffer});
  source.next_input_byte += length;
  source.bytes_in_buffer -= length;
}

}  // namespace tagbank
