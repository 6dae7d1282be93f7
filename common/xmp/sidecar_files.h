// Which files beside a photo are its sidecars.
#ifndef TAGBANK_COMMON_XMP_SIDECAR_FILES_H_
#define TAGBANK_COMMON_XMP_SIDECAR_FILES_H_

#include "absl/status/statusor.h"
#include "common/files.h"
#include "common/xmp/packet.h"

namespace tagbank {

struct SidecarName {
  // Ends in .XMP if only that exists.
  fs::path path;
  // True of a broken link too.
  bool exists = false;
};

// photo.cr2.xmp, as digiKam, darktable and Immich name it.
SidecarName FullSidecarName(const fs::path& photo);

// photo.xmp, as Lightroom names it.
SidecarName ShortSidecarName(const fs::path& photo);

// Of the photos that would share a short name, one has it: the RAW file, if there is one.
bool OwnsShortName(const fs::path& photo);

// Errors name the file.
absl::StatusOr<XmpPacket> ReadSidecar(const fs::path& path);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_XMP_SIDECAR_FILES_H_
