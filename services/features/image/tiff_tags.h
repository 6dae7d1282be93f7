#ifndef TAGBANK_SERVICES_FEATURES_IMAGE_TIFF_TAGS_H_
#define TAGBANK_SERVICES_FEATURES_IMAGE_TIFF_TAGS_H_

#include <bit>
#include <cstdint>
#include <string_view>

#include "absl/container/flat_hash_map.h"

namespace tagbank {

// The integer tags of the first page of a TIFF or BigTIFF.
class TiffTags {
 public:
  // `bytes` must outlive it, and may be damaged in any way.
  explicit TiffTags(std::string_view bytes);

  // How many values the tag has: 0 if it is absent, and never more than the file has room for.
  uint64_t Count(int tag) const;

  // 0 if there is none.
  uint64_t Value(int tag, uint64_t index = 0) const;

 private:
  struct Values {
    uint64_t offset;
    uint64_t count;
    size_t size;  // Of each.
  };

  std::string_view bytes_;
  std::endian order_;
  absl::flat_hash_map<uint64_t, Values> tags_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_IMAGE_TIFF_TAGS_H_
