#include "common/xmp/embedded.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "common/glib_string.h"
#include "common/status.h"
#include "common/utf8.h"
#include "common/xmp/keywords.h"

namespace tagbank {
namespace {

using std::string_view_literals::operator""sv;

// A file has one for each picture in it, such as a depth map.
constexpr int kMaxPackets = 16;

// Both take from the front of `bytes`, as much as there is.
std::string_view Take(std::string_view& bytes, size_t count) {
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(taken.size());
  return taken;
}

size_t TakeBigEndian(std::string_view& bytes, size_t count) {
  size_t value = 0;
  for (const char byte : Take(bytes, count)) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

// Outside JPEG, packets are found by their tags, as part 3 of the XMP specification allows. Of
// several, the first with keywords is taken, or else the longest.
XmpPacket ScanForPacket(std::string_view bytes) {
  constexpr std::string_view kEnd = "</x:xmpmeta>";
  XmpPacket best;
  size_t best_size = 0;
  for (int i = 0; i < kMaxPackets; ++i) {
    Take(bytes, bytes.find("<x:xmpmeta"));
    const size_t end = bytes.substr(0, kMaxXmpBytes).find(kEnd);
    if (end == std::string_view::npos) break;
    absl::StatusOr<XmpPacket> packet = XmpPacket::Parse(Take(bytes, end + kEnd.size()));
    if (!packet.ok()) continue;
    if (HasKeywords(*packet)) return *std::move(packet);
    if (end > best_size) {
      best = *std::move(packet);
      best_size = end;
    }
  }
  return best;
}

// The IPTC record among Photoshop's image resources.
std::string_view IptcRecord(std::string_view resources) {
  while (absl::ConsumePrefix(&resources, "8BIM")) {
    const size_t id = TakeBigEndian(resources, 2);
    Take(resources, TakeBigEndian(resources, 1) | 1);  // The name, padded to an even size.
    const size_t size = TakeBigEndian(resources, 4);
    const std::string_view data = Take(resources, size);
    if (id == 0x0404) return data;
    Take(resources, size % 2);
  }
  return {};
}

// IPTC is older than UTF-8, and few writers say which encoding they used.
std::string IptcText(std::string_view bytes) {
  std::string text(bytes);
  std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
  if (ValidUtf8(text) == text) return text;
  const GlibString converted(
      g_convert(text.c_str(), -1, "UTF-8", "WINDOWS-1252", nullptr, nullptr, nullptr));
  return converted == nullptr ? ValidUtf8(text) : converted.get();
}

std::vector<std::string> IptcKeywords(std::string_view record) {
  std::vector<std::string> keywords;
  while (absl::ConsumePrefix(&record, "\x1C")) {
    const size_t tag = TakeBigEndian(record, 2);
    const std::string_view value = Take(record, TakeBigEndian(record, 2));
    if (tag == (2 << 8 | 25)) keywords.push_back(IptcText(value));
  }
  return keywords;
}

// `segments` follow the start marker. Only those before the pixels are read.
absl::StatusOr<XmpPacket> ReadJpeg(std::string_view segments) {
  XmpPacket packet;
  std::string resources;
  while (absl::ConsumePrefix(&segments, "\xFF")) {
    if (segments.starts_with('\xFF')) continue;  // A fill byte.
    const size_t marker = TakeBigEndian(segments, 1);
    const size_t size = TakeBigEndian(segments, 2);
    if (marker == 0xDA || size < 2) break;
    std::string_view data = Take(segments, size - 2);
    if (marker == 0xE1 && absl::ConsumePrefix(&data, "http://ns.adobe.com/xap/1.0/\0"sv)) {
      packet = XmpPacket::Parse(data.substr(0, data.rfind('>') + 1)).value_or(XmpPacket());
    } else if (marker == 0xED && absl::ConsumePrefix(&data, "Photoshop 3.0\0"sv)) {
      resources += data;
    }
  }
  if (packet.Items(kPlainKeywords).empty()) {
    RETURN_IF_ERROR(packet.Append(kPlainKeywords, IptcKeywords(IptcRecord(resources))));
  }
  return packet;
}

}  // namespace

absl::StatusOr<XmpPacket> ReadEmbeddedXmp(const fs::path& photo) {
  ASSIGN_OR_RETURN(const auto file, MappedFile::Open(photo));
  std::string_view bytes = file->bytes();
  if (absl::ConsumePrefix(&bytes, "\xFF\xD8")) return InContext(photo.string(), ReadJpeg(bytes));
  return ScanForPacket(bytes);
}

}  // namespace tagbank
