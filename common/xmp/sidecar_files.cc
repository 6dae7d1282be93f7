#include "common/xmp/sidecar_files.h"

#include <array>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/status.h"

namespace tagbank {
namespace {

// Who has the short name: the first of these. Trying each is cheaper than listing a large folder.
constexpr auto kClaims = std::to_array<std::string_view>({
    ".cr3",  ".cr2", ".crw",  ".nef", ".nrw",  ".arw",  ".sr2",  ".srf", ".raf",
    ".orf",  ".rw2", ".rwl",  ".pef", ".srw",  ".mrw",  ".3fr",  ".iiq", ".erf",
    ".kdc",  ".dcr", ".mef",  ".mos", ".dng",  ".heic", ".heif", ".hif", ".jpg",
    ".jpeg", ".tif", ".tiff", ".png", ".webp", ".avif", ".jxl",  ".gif", ".bmp",
});

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

SidecarName NameAfter(const std::string& base) {
  for (const char* extension : {".xmp", ".XMP"}) {
    if (Exists(base + extension)) return {base + extension, true};
  }
  return {base + ".xmp", false};
}

std::string WithoutExtension(fs::path photo) { return photo.replace_extension(); }

}  // namespace

SidecarName FullSidecarName(const fs::path& photo) { return NameAfter(photo); }

SidecarName ShortSidecarName(const fs::path& photo) { return NameAfter(WithoutExtension(photo)); }

bool OwnsShortName(const fs::path& photo) {
  const std::string base = WithoutExtension(photo);
  std::error_code ignored;
  // a.jpg.xmp is a.jpg's, and not a.jpg.png's.
  if (fs::is_regular_file(base, ignored)) return false;
  for (const std::string_view claim : kClaims) {
    const bool is_own = absl::EqualsIgnoreCase(claim, photo.extension().native());
    for (const std::string& extension : {std::string(claim), absl::AsciiStrToUpper(claim)}) {
      // Where letter case does not count, both spellings are the photo.
      if (Exists(base + extension))
        return is_own && fs::equivalent(base + extension, photo, ignored);
    }
    if (is_own) return true;
  }
  return false;
}

absl::StatusOr<XmpPacket> ReadSidecar(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) {
    return Invalid(path.string(), " is not a file, or is a broken link");
  }
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxXmpBytes));
  return InContext(path.string(), XmpPacket::Parse(bytes));
}

}  // namespace tagbank
