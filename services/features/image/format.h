// Tells picture formats apart by their first bytes. Needs no image library.
#ifndef TAGBANK_SERVICES_FEATURES_IMAGE_FORMAT_H_
#define TAGBANK_SERVICES_FEATURES_IMAGE_FORMAT_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/files.h"

namespace tagbank {

enum class ImageFormat : uint8_t {
  kJpeg,
  kPng,
  kWebp,
  kHeic,
  kAvif,
  kJpegXl,
  kTiff,  // Also DNG, NEF, ARW and other RAW files whose first bytes are those of any TIFF.
  kGif,
  kBmp,
  kRaw,
};

// SniffFormat looks at no more of a file than this.
inline constexpr size_t kSniffBytes = 512;

// The format of the file that starts with `head`. Anything but a supported picture gets
// INVALID_ARGUMENT, with a message that starts "not an image: " and says what the file is.
absl::StatusOr<ImageFormat> SniffFormat(std::string_view head);

// The format's everyday name, such as "JPEG XL".
std::string_view FormatName(ImageFormat format);

// Whether the name ends as the files of a supported format do, in any letter case.
bool HasPictureExtension(const fs::path& path);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_IMAGE_FORMAT_H_
