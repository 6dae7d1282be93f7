// A photo's keywords in XMP, and which of them are ours. docs/xmp.md gives the reasons.
//
// Our keywords are paths under kOurRoot, and each is also noted in a property of our own. Only a
// path with such a note is ever removed. A plain keyword in dc:subject is ours only if it is a name
// in one of our paths and in no other path; the user's are therefore given paths of their own.
#ifndef TAGBANK_COMMON_XMP_KEYWORDS_H_
#define TAGBANK_COMMON_XMP_KEYWORDS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/xmp/packet.h"

namespace tagbank {

// Names from the most general to the most specific. Never empty. They are compared by LabelKey.
using Keyword = std::vector<std::string>;

inline constexpr std::string_view kOurRoot = "tagbank";
inline constexpr XmpList kPlainKeywords = {"http://purl.org/dc/elements/1.1/", "subject", "dc"};

// Whether there is any keyword, and any in a list of paths.
bool HasKeywords(const XmpPacket& packet);
bool HasKeywordPaths(const XmpPacket& packet);

// The keywords that we wrote, without kOurRoot, and all the others.
std::vector<Keyword> OurKeywords(const XmpPacket& packet);
std::vector<Keyword> UserKeywords(const XmpPacket& packet);

// Adds the user's keywords in `source` to `packet`, whose lists would otherwise hide them.
absl::Status InheritKeywords(const XmpPacket& source, XmpPacket& packet);

// Replaces our keywords with `keywords`, which lack kOurRoot. Returns whether that was a change.
absl::StatusOr<bool> SetOurKeywords(const std::vector<Keyword>& keywords, XmpPacket& packet);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_XMP_KEYWORDS_H_
