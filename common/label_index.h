#ifndef TAGBANK_COMMON_LABEL_INDEX_H_
#define TAGBANK_COMMON_LABEL_INDEX_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace tagbank {

namespace v1 {
class Manifest;
}

// The form in which names are compared: letter case and Unicode composition are ignored, and
// hyphens, underscores and runs of spaces all count as one space. `name` must be UTF-8.
std::string LabelKey(std::string_view name);

inline constexpr size_t kMaxLabelNameBytes = 200;

// The key of a name for a new label. Empty unless that is a word or a phrase of at most
// kMaxLabelNameBytes, with no control character.
std::string NewLabelKey(std::string_view name);

// Finds labels by the names and aliases that people type.
class LabelIndex {
 public:
  // Both fail if a name is empty, or if two labels share a name or an alias.
  static absl::StatusOr<LabelIndex> Of(const v1::Manifest& manifest);
  static absl::StatusOr<LabelIndex> Of(const std::vector<std::string>& names);

  int size() const { return static_cast<int>(names_.size()); }
  const std::string& name(int label) const { return names_[label]; }

  std::optional<int> Find(std::string_view name) const;
  // As Find, but an unknown name is an error that suggests near ones.
  absl::StatusOr<int> Require(std::string_view name) const;
  // The labels whose name or alias is a likely slip for `name`, nearest first; at most three.
  std::vector<int> Near(std::string_view name) const;

 private:
  absl::Status Add(std::string_view name, int label);

  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, int> by_key_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_LABEL_INDEX_H_
