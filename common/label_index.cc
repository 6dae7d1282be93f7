#include "common/label_index.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/glib_string.h"
#include "common/status.h"
#include "common/utf8.h"
#include "tagbank/v1/model.pb.h"

namespace tagbank {
namespace {

// The fewest insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
int EditDistance(std::string_view a, std::string_view b) {
  std::vector<int> older(b.size() + 1);
  std::vector<int> previous = older;
  std::vector<int> row = older;
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = static_cast<int>(i);
    for (size_t j = 1; j <= b.size(); ++j) {
      const int replace = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({replace, previous[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string LabelKey(std::string_view name) {
  const GlibString folded(g_utf8_casefold(ValidUtf8(name).c_str(), -1));
  const GlibString composed(g_utf8_normalize(folded.get(), -1, G_NORMALIZE_NFKC));
  return absl::StrJoin(
      absl::StrSplit(composed.get(), absl::ByAnyChar(" \t\r\n_-"), absl::SkipEmpty()), " ");
}

std::string NewLabelKey(std::string_view name) {
  if (name.size() > kMaxLabelNameBytes || std::ranges::any_of(name, absl::ascii_iscntrl)) return "";
  return LabelKey(name);
}

absl::StatusOr<LabelIndex> LabelIndex::Of(const std::vector<std::string>& names) {
  LabelIndex index;
  index.names_ = names;
  for (int label = 0; label < index.size(); ++label)
    RETURN_IF_ERROR(index.Add(names[label], label));
  return index;
}

absl::StatusOr<LabelIndex> LabelIndex::Of(const v1::Manifest& manifest) {
  std::vector<std::string> names;
  for (const v1::LabelSpec& label : manifest.labels()) names.push_back(label.name());
  ASSIGN_OR_RETURN(LabelIndex index, Of(names));
  for (int label = 0; label < index.size(); ++label) {
    for (const std::string& alias : manifest.labels(label).aliases()) {
      RETURN_IF_ERROR(index.Add(alias, label));
    }
  }
  return index;
}

absl::Status LabelIndex::Add(std::string_view name, int label) {
  const std::string key = LabelKey(name);
  if (key.empty()) return Invalid("label ", label + 1, " has an empty name or alias");
  const int owner = by_key_.try_emplace(key, label).first->second;
  if (owner == label) return absl::OkStatus();
  return Invalid("\"", name, "\" names two labels: \"", names_[owner], "\" and \"", names_[label],
                 "\"");
}

std::optional<int> LabelIndex::Find(std::string_view name) const {
  const auto found = by_key_.find(LabelKey(name));
  return found == by_key_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<int> LabelIndex::Near(std::string_view name) const {
  const std::string key = LabelKey(name);
  const int tolerance = key.size() < 5 ? 1 : 2;
  std::vector<std::pair<int, int>> candidates;
  for (const auto& [known, label] : by_key_) {
    if (std::abs(std::ssize(known) - std::ssize(key)) > tolerance) continue;
    const int distance = EditDistance(key, known);
    if (distance <= tolerance) candidates.emplace_back(distance, label);
  }
  std::ranges::sort(candidates);
  std::vector<int> labels;
  for (const auto& [distance, label] : candidates) {
    if (labels.size() < 3 && std::ranges::count(labels, label) == 0) labels.push_back(label);
  }
  return labels;
}

absl::StatusOr<int> LabelIndex::Require(std::string_view name) const {
  if (const std::optional<int> label = Find(name)) return *label;
  std::vector<std::string_view> near;
  for (const int label : Near(name)) near.emplace_back(names_[label]);
  if (near.empty()) return Invalid("unknown label \"", name, "\"");
  return Invalid("unknown label \"", name, "\"; did you mean \"", absl::StrJoin(near, "\" or \""),
                 "\"?");
}

}  // namespace tagbank
