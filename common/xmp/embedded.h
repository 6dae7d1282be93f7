#ifndef TAGBANK_COMMON_XMP_EMBEDDED_H_
#define TAGBANK_COMMON_XMP_EMBEDDED_H_

#include "absl/status/statusor.h"
#include "common/files.h"
#include "common/xmp/packet.h"

namespace tagbank {

// The XMP inside a photo of any format, unless it is compressed or damaged: then, as when there is
// none, the packet has no properties. A JPEG's IPTC keywords stand in for a missing dc:subject.
absl::StatusOr<XmpPacket> ReadEmbeddedXmp(const fs::path& photo);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_XMP_EMBEDDED_H_
