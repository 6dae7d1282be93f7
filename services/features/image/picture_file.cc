#include "services/features/image/picture_file.h"

#include "common/image_limits.h"
#include "common/status.h"

namespace tagbank {

absl::StatusOr<std::string> ReadImageFile(const fs::path& path) {
  absl::StatusOr<std::string> bytes = ReadFile(path, kMaxImageBytes);
  if (!bytes.ok()) return Invalid(bytes.status().message());
  return bytes;
}

absl::StatusOr<Picture> ReadPicture(const fs::path& path, int min_side) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadImageFile(path));
  return InContext(path.native(), DecodeImage(bytes, {.min_side = min_side}));
}

}  // namespace tagbank
