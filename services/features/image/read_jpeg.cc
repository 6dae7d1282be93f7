// JPEG through libjpeg itself, which starts at once and tells the row where the data ran out.
#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <opencv2/core.hpp>
#include <optional>
#include <span>

// clang-format off: jerror.h needs jpeglib.h, which needs <cstdio>.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "common/status.h"
#include "services/features/image/jpeg_means.h"
#include "services/features/image/readers.h"

namespace tagbank {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kProfileMarker = JPEG_APP0 + 2;

// Encoders write about ten. Each one costs a pass over the picture, however few bytes it has.
constexpr int kMaxScans = 100;

// Up to here a progressive file's coefficients take at most about 100 MB, and its subsampled
// colours gain a little from them.
constexpr int64_t kMeansOnlyPixels = 16'000'000;

class JpegReader {
 public:
  explicit JpegReader(const DecodeOptions& options) : options_(options) {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = [](j_common_ptr info) { std::longjmp(Of(info).on_error_, 1); };
    errors_.emit_message = [](j_common_ptr info, int /*level*/) { Of(info).NoteWarning(); };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info_); }

  absl::StatusOr<Raster> Read(std::string_view bytes) {
    ASSIGN_OR_RETURN(Raster raster, ReadHeader(bytes));
    const int64_t area = PixelsIn(raster.full_size);
    means_only_ =
        info_.progressive_mode != FALSE && info_.scale_denom == DCTSIZE && area > kMeansOnlyPixels;
    RETURN_IF_ERROR(Call([&] { jpeg_calc_output_dimensions(&info_); }));
    RETURN_IF_ERROR(Announce({.pixels = area, .work = area / 8, .bytes = BytesHeld()},
                             cv::Size2l(info_.output_width, info_.output_height),
                             info_.output_components, options_));
    if (means_only_) KeepOnlyBlockMeans(info_);
    RETURN_IF_ERROR(Call([&] { jpeg_start_decompress(&info_); }));
    if (info_.buffered_image != FALSE) RETURN_IF_ERROR(ReadScans());
    ASSIGN_OR_RETURN(raster.pixels, ReadRows());
    // CMYK is stored inverted, as Photoshop does it.
    if (info_.out_color_space == JCS_CMYK) cv::bitwise_not(raster.pixels, raster.pixels);
    return raster;
  }

 private:
  static JpegReader& Of(j_common_ptr info) { return *static_cast<JpegReader*>(info->client_data); }

  // libjpeg fails by jumping back here, so `calls` must hold nothing that has a destructor.
  absl::Status Call(absl::FunctionRef<void()> calls) {
    if (setjmp(on_error_) == 0) {
      calls();
      return absl::OkStatus();
    }
    if (reached_end_) return Invalid("the JPEG file is truncated: it ends inside a header");
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message.data());
    return Unreadable(ImageFormat::kJpeg, message.data());
  }

  // A file that only lacks its end marker reaches its end, but never runs out of data. The decoder
  // recovers at a restart marker, and the scans after the first only refine rows that are there.
  void NoteWarning() {
    const bool at_end = errors_.msg_code == JWRN_JPEG_EOF;
    reached_end_ |= at_end;
    const bool at_restart = (info_.unread_marker & ~7) == JPEG_RST0;
    // The arithmetic decoder gives no warning of its own.
    const bool ran_out = info_.arith_code != FALSE ? at_end : errors_.msg_code == JWRN_HIT_MARKER;
    if (ran_out && !at_restart && info_.input_scan_number == 1 && !rows_present_) {
      rows_present_ = info_.input_iMCU_row * info_.max_v_samp_factor * DCTSIZE;
    }
  }

  absl::Status CheckProgress() const {
    RETURN_IF_ERROR(CheckCancelled(options_));
    return CheckRows(ImageFormat::kJpeg, rows_present_.value_or(info_.image_height),
                     info_.image_height);
  }

  absl::StatusOr<Raster> ReadHeader(std::string_view bytes) {
    Raster raster;
    JOCTET* profile = nullptr;
    unsigned profile_bytes = 0;
    RETURN_IF_ERROR(Call([&] {
      jpeg_create_decompress(&info_);
      jpeg_mem_src(&info_, reinterpret_cast<const JOCTET*>(bytes.data()), bytes.size());
      jpeg_save_markers(&info_, kExifMarker, 0xFFFF);
      jpeg_save_markers(&info_, kProfileMarker, 0xFFFF);
      jpeg_read_header(&info_, TRUE);
      info_.buffered_image = jpeg_has_multiple_scans(&info_);
      jpeg_read_icc_profile(&info_, &profile, &profile_bytes);
    }));
    raster.profile.assign(profile, profile + profile_bytes);
    std::free(profile);
    RETURN_IF_ERROR(CheckSize(info_.image_width, info_.image_height));
    raster.full_size = cv::Size2l(info_.image_width, info_.image_height);
    raster.orientation = Orientation();
    if (info_.out_color_space == JCS_UNKNOWN) {
      return Unreadable(ImageFormat::kJpeg, "its colours are not grey, RGB or CMYK");
    }
    // Only the scales 1/2, 1/4 and 1/8 are faster than a full decode.
    const int64_t short_side = std::min(info_.image_width, info_.image_height);
    while (info_.scale_denom < 8 && short_side / info_.scale_denom >= 2L * options_.min_side) {
      info_.scale_denom *= 2;
    }
    return raster;
  }

  // Some rows, and with several scans the coefficients of every block too.
  int64_t BytesHeld() const {
    constexpr int kRows = 4 * kStripRows;
    const int64_t block_bytes = means_only_ ? sizeof(JCOEF) : sizeof(JBLOCK);
    int64_t bytes = int64_t{kRows} * info_.image_width * info_.num_components;
    if (info_.buffered_image == FALSE) return bytes;
    for (const auto& plane : std::span(info_.comp_info, info_.num_components)) {
      bytes += block_bytes * plane.width_in_blocks * plane.height_in_blocks;
    }
    return bytes;
  }

  int Orientation() const {
    for (auto* marker = info_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (marker->marker == kExifMarker && data.starts_with("Exif")) return ExifOrientation(data);
    }
    return 1;
  }

  // libjpeg would fail on a file that is cut in the tables between two scans.
  bool HasAnotherScan() const {
    constexpr int kStartOfScan = 0xDA;
    constexpr size_t kScanHeaderBytes = 16;
    const std::string_view rest(reinterpret_cast<const char*>(info_.src->next_input_byte),
                                info_.src->bytes_in_buffer);
    const size_t start = info_.unread_marker == kStartOfScan ? 0 : rest.find("\xFF\xDA");
    return start != std::string_view::npos && rest.size() - start >= kScanHeaderBytes;
  }

  absl::Status ReadScans() {
    for (int state = JPEG_REACHED_SOS; state != JPEG_REACHED_EOI;) {
      RETURN_IF_ERROR(Call([&] { state = jpeg_consume_input(&info_); }));
      RETURN_IF_ERROR(CheckProgress());
      if (info_.input_scan_number > kMaxScans) {
        return Invalid("the JPEG file has more than ", kMaxScans, " scans");
      }
      if (state == JPEG_REACHED_SOS && means_only_) SkipScanOfDetail(info_);
      if (state == JPEG_SCAN_COMPLETED && !HasAnotherScan()) info_.unread_marker = JPEG_EOI;
    }
    return Call([&] { jpeg_start_output(&info_, info_.input_scan_number); });
  }

  absl::StatusOr<cv::Mat> ReadRows() {
    const cv::Size size = cv::Size2l(info_.output_width, info_.output_height);
    cv::Mat strip(kStripRows, size.width, CV_8UC(info_.output_components));
    RowShrinker shrinker(size, strip.type(), options_.min_side);
    while (info_.output_scanline < info_.output_height) {
      int rows = 0;
      RETURN_IF_ERROR(Call([&] {
        for (; rows < kStripRows && info_.output_scanline < info_.output_height; ++rows) {
          JSAMPROW row = strip.ptr(rows);
          jpeg_read_scanlines(&info_, &row, 1);
        }
      }));
      RETURN_IF_ERROR(CheckProgress());
      shrinker.Add(strip.rowRange(0, rows));
    }
    return shrinker.Finish();
  }

  const DecodeOptions& options_;
  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf on_error_{};
  bool means_only_ = false;
  bool reached_end_ = false;
  std::optional<int64_t> rows_present_;  // Set once the data has run out.
};

}  // namespace

absl::StatusOr<Raster> ReadJpeg(std::string_view bytes, const DecodeOptions& options) {
  return JpegReader(options).Read(bytes);
}

}  // namespace tagbank
