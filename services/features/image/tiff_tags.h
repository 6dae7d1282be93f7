#ifndef TAGBANK_SERVICES_FEATURES_IMAGE_TIFF_TAGS_H_
#define TAGBANK_SERVICES_FEATURES_IMAGE_TIFF_TAGS_H_

#include <cstdint>
#include <string_view>

#include "absl/container/flat_hash_map.h"

namespace tagbank {

// The numeric tags of the first page of a TIFF or BigTIFF; of a list, its place in the file.
absl::flat_hash_map<uint64_t, uint64_t> FirstPageTags(std::string_view bytes);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_IMAGE_TIFF_TAGS_H_
