// One reader for each image library. All of them refuse an oversized picture from its header.
#ifndef TAGBANK_SERVICES_FEATURES_IMAGE_READERS_H_
#define TAGBANK_SERVICES_FEATURES_IMAGE_READERS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "services/features/image/raster.h"

namespace tagbank {

absl::StatusOr<Raster> ReadJpeg(std::string_view bytes, const DecodeOptions& options);
absl::StatusOr<Raster> ReadWebp(std::string_view bytes, const DecodeOptions& options);
absl::StatusOr<Raster> ReadBmp(std::string_view bytes, const DecodeOptions& options);
absl::StatusOr<Raster> ReadRaw(std::string_view bytes, const DecodeOptions& options);

// HEIC or AVIF.
absl::StatusOr<Raster> ReadHeif(ImageFormat format, std::string_view bytes,
                                const DecodeOptions& options);

// PNG, TIFF, GIF or JPEG XL.
absl::StatusOr<Raster> ReadWithVips(ImageFormat format, std::string_view bytes,
                                    const DecodeOptions& options);

// Whether a file with a TIFF header holds a camera's sensor data.
bool IsRawTiff(std::string_view bytes);

// The printing press profile that libvips ships.
std::string_view DefaultCmykProfile();

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_IMAGE_READERS_H_
