#include "services/features/image/tiff_tags.h"

#include <algorithm>

#include "services/features/image/raster.h"

namespace tagbank {

absl::flat_hash_map<uint64_t, uint64_t> FirstPageTags(std::string_view bytes) {
  constexpr int kBigVersion = 43;
  constexpr int kShortType = 3;
  constexpr int kLongType = 4;
  constexpr uint64_t kMaxEntries = 0xFFFF;
  const auto order = bytes.starts_with("II") ? std::endian::little : std::endian::big;
  const auto field = [&](uint64_t at, size_t size) { return ReadInteger(bytes, at, size, order); };
  const bool is_big = field(2, 2) == kBigVersion;
  const size_t word = is_big ? 8 : 4;
  const size_t count_bytes = is_big ? 8 : 2;
  const uint64_t page = field(word, word);
  absl::flat_hash_map<uint64_t, uint64_t> tags;
  for (uint64_t i = 0; i < std::min(field(page, count_bytes), kMaxEntries); ++i) {
    // A tag, a type, a count and a value. Of two entries with one tag, libtiff takes the first.
    const uint64_t entry = page + count_bytes + i * (4 + 2 * word);
    const uint64_t type = field(entry + 2, 2);
    const size_t size = type == kShortType ? 2 : (type == kLongType ? 4 : word);
    tags.try_emplace(field(entry, 2), field(entry + 4 + word, size));
  }
  return tags;
}

}  // namespace tagbank
