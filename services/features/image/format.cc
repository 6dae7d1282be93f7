#include "services/features/image/format.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/status.h"

namespace tagbank {
namespace {

using std::string_view_literals::operator""sv;

// Bytes that a kind of file has at a fixed place.
template <typename Kind>
struct Signature {
  size_t offset;
  std::string_view magic;
  Kind kind;
};

// The first match counts, so the RAW formats that extend TIFF's header come before TIFF.
constexpr auto kPictures = std::to_array<Signature<ImageFormat>>({
    {0, "\xFF\xD8\xFF", ImageFormat::kJpeg},
    {0, "\x89PNG\r\n\x1A\n", ImageFormat::kPng},
    {8, "WEBPVP8", ImageFormat::kWebp},
    {0, "GIF87a", ImageFormat::kGif},
    {0, "GIF89a", ImageFormat::kGif},
    {0, "\xFF\x0A", ImageFormat::kJpegXl},
    {0, "\0\0\0\x0CJXL \r\n\x87\n"sv, ImageFormat::kJpegXl},
    {0, "II*\0\x10\0\0\0CR"sv, ImageFormat::kRaw},  // Canon CR2
    {4, "ftypcrx ", ImageFormat::kRaw},             // Canon CR3
    {6, "HEAPCCDR", ImageFormat::kRaw},             // Canon CRW
    {0, "FUJIFILMCCD-RAW", ImageFormat::kRaw},
    {0, "IIRO\x08\0"sv, ImageFormat::kRaw},  // Olympus
    {0, "IIRS\x08\0"sv, ImageFormat::kRaw},
    {0, "MMOR\0\0"sv, ImageFormat::kRaw},
    {0, "IIU\0"sv, ImageFormat::kRaw},  // Panasonic, Leica
    {0, "\0MRM"sv, ImageFormat::kRaw},  // Minolta
    {0, "II*\0"sv, ImageFormat::kTiff},
    {0, "MM\0*"sv, ImageFormat::kTiff},
    {0, "II+\0"sv, ImageFormat::kTiff},  // BigTIFF
    {0, "MM\0+"sv, ImageFormat::kTiff},
});

constexpr auto kOthers = std::to_array<Signature<std::string_view>>({
    {0, "%PDF-", "a PDF document"},
    {0, "%!PS", "a PostScript document"},
    {0, "8BPS", "a Photoshop document"},
    {0, "PK\x03\x04", "a ZIP archive or an office document"},
    {0, "\x1F\x8B", "a gzip archive"},
    {0, "\0\0\0\x0CjP  "sv, "in JPEG 2000 format, which is not supported"},
    {0, "\x76\x2F\x31\x01", "in OpenEXR format, which is not supported"},
    {0, "\0\x05\x16\x07"sv, "macOS metadata about another file (AppleDouble)"},
    {0, "version https://git-lfs", "a Git LFS pointer"},
    {4, "ftypM4A", "audio"},
    {8, "WAVE", "audio"},
    {0, "ID3", "audio"},
    {4, "ftyp", "a video"},
    {4, "moov", "a video"},
    {8, "AVI ", "a video"},
    {0, "\x1A\x45\xDF\xA3", "a video"},
});

constexpr auto kExtensions = std::to_array<std::string_view>({
    ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo",  ".png", ".apng", ".webp", ".heic", ".heif",
    ".hif", ".avif", ".jxl", ".tif",  ".tiff", ".gif", ".bmp",  ".dng",  ".cr2",  ".cr3",
    ".crw", ".nef",  ".nrw", ".arw",  ".sr2",  ".srf", ".raf",  ".orf",  ".rw2",  ".rwl",
    ".pef", ".srw",  ".mrw", ".3fr",  ".iiq",  ".erf", ".kdc",  ".dcr",  ".mef",  ".mos",
});

bool HasAt(std::string_view head, size_t offset, std::string_view magic) {
  return offset <= head.size() && head.substr(offset).starts_with(magic);
}

template <typename Kind, size_t kCount>
std::optional<Kind> Match(std::string_view head, const std::array<Signature<Kind>, kCount>& table) {
  for (const auto& [offset, magic, kind] : table) {
    if (HasAt(head, offset, magic)) return kind;
  }
  return std::nullopt;
}

// HEIC, AVIF and MP4 share a container, whose first box lists the brands that the file meets.
std::optional<ImageFormat> MatchBrands(std::string_view head) {
  if (!HasAt(head, 0, "\0\0\0"sv) || !HasAt(head, 4, "ftyp")) return std::nullopt;
  const std::string_view box = head.substr(0, static_cast<uint8_t>(head[3]));
  std::optional<ImageFormat> format;
  for (size_t offset = 8; offset < box.size(); offset += 4) {
    if (HasAt(box, offset, "avif") || HasAt(box, offset, "avis")) return ImageFormat::kAvif;
    for (const std::string_view brand : {"heic", "heix", "heim", "heis", "mif1", "msf1"}) {
      if (HasAt(box, offset, brand)) format = ImageFormat::kHeic;
    }
  }
  return format;
}

// Text may start with "BM" too, so the length of the second header must be a known one.
bool IsBmp(std::string_view head) {
  if (!head.starts_with("BM") || !HasAt(head, 15, "\0\0\0"sv)) return false;
  constexpr std::array kHeaderBytes = {12, 40, 52, 56, 64, 108, 124};
  return std::ranges::count(kHeaderBytes, head[14]) > 0;
}

std::string_view Describe(std::string_view head) {
  if (head.empty()) return "empty";
  if (const auto other = Match(head, kOthers)) return *other;
  const auto is_control = [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); };
  if (std::ranges::any_of(head, is_control)) {
    return "not JPEG, PNG, WebP, HEIC, AVIF, JPEG XL, TIFF, GIF, BMP or camera RAW";
  }
  if (absl::StrContainsIgnoreCase(head, "<html")) return "an HTML page";
  if (absl::StrContainsIgnoreCase(head, "<svg")) return "an SVG drawing";
  return "text";
}

}  // namespace

absl::StatusOr<ImageFormat> SniffFormat(std::string_view head) {
  head = head.substr(0, kSniffBytes);
  if (const auto format = Match(head, kPictures)) return *format;
  if (const auto format = MatchBrands(head)) return *format;
  if (IsBmp(head)) return ImageFormat::kBmp;
  return Invalid("not an image: the file is ", Describe(head));
}

std::string_view FormatName(ImageFormat format) {
  switch (format) {
    case ImageFormat::kJpeg:
      return "JPEG";
    case ImageFormat::kPng:
      return "PNG";
    case ImageFormat::kWebp:
      return "WebP";
    case ImageFormat::kHeic:
      return "HEIC";
    case ImageFormat::kAvif:
      return "AVIF";
    case ImageFormat::kJpegXl:
      return "JPEG XL";
    case ImageFormat::kTiff:
      return "TIFF";
    case ImageFormat::kGif:
      return "GIF";
    case ImageFormat::kBmp:
      return "BMP";
    case ImageFormat::kRaw:
      break;
  }
  return "camera RAW";
}

bool HasPictureExtension(const fs::path& path) {
  return std::ranges::count(kExtensions, absl::AsciiStrToLower(path.extension().string())) > 0;
}

}  // namespace tagbank
