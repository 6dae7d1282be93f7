// Pictures from files, for jobs that leave a bad file out and go on.
#ifndef TAGBANK_SERVICES_FEATURES_IMAGE_PICTURE_FILE_H_
#define TAGBANK_SERVICES_FEATURES_IMAGE_PICTURE_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "services/features/image/decode.h"

namespace tagbank {

// Every fault is INVALID_ARGUMENT, and names the file.
absl::StatusOr<std::string> ReadImageFile(const fs::path& path);

// The same, decoded. `min_side` is that of DecodeOptions.
absl::StatusOr<Picture> ReadPicture(const fs::path& path, int min_side);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_IMAGE_PICTURE_FILE_H_
