#include "services/features/image/tiff_tags.h"

#include <algorithm>

#include "services/features/image/raster.h"

namespace tagbank {
namespace {

size_t SizeOfType(uint64_t type) {
  switch (type) {
    case 3:  // SHORT
    case 8:  // SSHORT
      return 2;
    case 4:   // LONG
    case 9:   // SLONG
    case 13:  // IFD
      return 4;
    case 16:  // LONG8
    case 17:  // SLONG8
    case 18:  // IFD8
      return 8;
    default:
      return 1;
  }
}

}  // namespace

TiffTags::TiffTags(std::string_view bytes)
    : bytes_(bytes), order_(bytes.starts_with("II") ? std::endian::little : std::endian::big) {
  constexpr int kBigVersion = 43;
  constexpr uint64_t kMaxEntries = 0xFFFF;
  const auto field = [&](uint64_t at, size_t size) { return ReadInteger(bytes, at, size, order_); };
  const bool is_big = field(2, 2) == kBigVersion;
  const size_t word = is_big ? 8 : 4;
  const size_t count_bytes = is_big ? 8 : 2;
  const uint64_t page = field(word, word);
  for (uint64_t i = 0; i < std::min(field(page, count_bytes), kMaxEntries); ++i) {
    // A tag, a type, a count, and the values or else their place.
    const uint64_t entry = page + count_bytes + i * (4 + 2 * word);
    const size_t size = SizeOfType(field(entry + 2, 2));
    const uint64_t count = std::min<uint64_t>(field(entry + 4, word), bytes.size() / size);
    const uint64_t last = entry + 4 + word;
    const uint64_t offset = count * size <= word ? last : field(last, word);
    // Of two entries with one tag, libtiff takes the first too.
    tags_.try_emplace(field(entry, 2), Values{.offset = offset, .count = count, .size = size});
  }
}

uint64_t TiffTags::Count(int tag) const {
  const auto found = tags_.find(tag);
  return found == tags_.end() ? 0 : found->second.count;
}

uint64_t TiffTags::Value(int tag, uint64_t index) const {
  if (index >= Count(tag)) return 0;
  const Values& values = tags_.at(tag);
  return ReadInteger(bytes_, values.offset + index * values.size, values.size, order_);
}

}  // namespace tagbank
