// An XMP document whose lists can be edited while all else in it stays as it was.
#ifndef TAGBANK_COMMON_XMP_PACKET_H_
#define TAGBANK_COMMON_XMP_PACKET_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace pugi {
class xml_document;  // NOLINT(readability-identifier-naming)
}

namespace tagbank {

// Develop settings with masks reach a few MiB.
inline constexpr size_t kMaxXmpBytes = size_t{64} << 20;

// A property that holds a list of texts. It is found by `uri` and `name`; `prefix` and `container`
// only say how a new one is written.
struct XmpList {
  std::string_view uri;
  std::string_view name;
  std::string_view prefix;
  std::string_view container = "Bag";
};

class XmpPacket {
 public:
  // One with no properties.
  XmpPacket();
  XmpPacket(XmpPacket&&) noexcept;
  XmpPacket& operator=(XmpPacket&&) noexcept;
  ~XmpPacket();

  // `bytes` is UTF-8. Nothing but white space counts as a packet with no properties.
  static absl::StatusOr<XmpPacket> Parse(std::string_view bytes);

  // What was parsed, byte for byte, but for the edits and for spaces and quotes inside tags.
  std::string Serialize() const;

  // The items that are not blank, trimmed. A property written as one text is a list of one.
  std::vector<std::string> Items(const XmpList& list) const;

  // Fails if the property is there and is neither a list nor a text.
  absl::Status Append(const XmpList& list, absl::Span<const std::string> items);

  // The property goes with its last item, since some programs let an empty list hide the others.
  void RemoveIf(const XmpList& list, absl::FunctionRef<bool(const std::string&)> unwanted);

  // Copies the properties that this packet lacks, but for those in the namespaces `except`.
  void AddMissing(const XmpPacket& other, absl::Span<const std::string_view> except = {});

 private:
  // Its texts are as in the file: character references are not resolved.
  std::unique_ptr<pugi::xml_document> document_;
  bool has_byte_order_mark_ = false;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_XMP_PACKET_H_
