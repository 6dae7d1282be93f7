// The YAML files that people write: every value is text, and every complaint has a line.
#ifndef TAGBANK_COMMON_YAML_H_
#define TAGBANK_COMMON_YAML_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/status.h"

namespace tagbank {

inline constexpr size_t kMaxYamlBytes = 4 << 20;

// Text copied from a web page has these in place of spaces.
inline constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

struct YamlNode {
  enum class Kind : uint8_t { kEmpty, kText, kList, kMap };

  Kind kind = Kind::kEmpty;
  // From 1. A map's value has its key's line if it is empty.
  int line = 1;
  // As typed: `no`, `null` and `2024` are words like any other.
  std::string text;
  // A list's items or a map's values, in the file's order.
  std::vector<YamlNode> items;
  // A map's keys, one for each item. All are text, and none is repeated.
  std::vector<YamlNode> keys;

  // A map's value for `key`, or null.
  const YamlNode* Find(std::string_view key) const;
};

// Reads one document. Aliases are expanded, up to a limit. A no-break space is a space.
absl::StatusOr<YamlNode> ParseYaml(std::string_view yaml);

// Checks that `node` is empty, or a map with no keys but `known`.
absl::Status CheckKeys(const YamlNode& node, absl::Span<const std::string_view> known);

// The text of `node`. `what` is for the error, as in "a label".
absl::StatusOr<std::string> TextOf(const YamlNode& node, std::string_view what);

// The texts of a list, or a single text, or none if `node` is empty.
absl::StatusOr<std::vector<std::string>> TextsOf(const YamlNode& node, std::string_view what);

// INVALID_ARGUMENT that starts with "line N: ", unless `line` is 0.
template <typename... Parts>
absl::Status InvalidAt(int line, const Parts&... parts) {
  return line == 0 ? Invalid(parts...) : Invalid("line ", line, ": ", parts...);
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_YAML_H_
