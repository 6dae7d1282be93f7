#include "services/gateway/selection.h"

#include <glib.h>

#include <algorithm>

#include "common/status.h"
#include "common/typed_labels.h"

namespace tagbank {
namespace {

constexpr int kMaxNames = 20'000;
constexpr int kMaxExplainedNames = 1024;
constexpr int kMaxHeatMaps = 256;
constexpr size_t kMaxNameBytes = 1024;
// The backbone reads no more than about this much of a text.
constexpr size_t kMaxTypedBytes = 256;

// `text` must be UTF-8.
bool HasLetterOrDigit(const std::string& text) {
  for (const char* at = text.c_str(); *at != '\0'; at = g_utf8_find_next_char(at, nullptr)) {
    if (g_unichar_isalnum(g_utf8_get_char(at)) != 0) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<Selection> Selection::For(const v1::Settings& settings, const LabelIndex& labels) {
  if (settings.all() && !settings.only().empty())
    return Invalid("choose `all` or `only`, not both");
  if (settings.max_labels() > 0 && !settings.only().empty())
    return Invalid("choose `max_labels` or `only`, not both");
  if (settings.only_size() > kMaxNames)
    return Invalid("`only` takes at most ", kMaxNames, " labels");
  if (settings.explain() && settings.only_size() > kMaxExplainedNames) {
    return Invalid("with `explain`, `only` takes at most ", kMaxExplainedNames, " labels");
  }
  const bool lists_many =
      settings.all() && (settings.max_labels() == 0 || settings.max_labels() > kMaxHeatMaps);
  if (settings.heat_maps() && (lists_many || settings.only_size() > kMaxHeatMaps)) {
    return Invalid("with `heat_maps`, `only` takes at most ", kMaxHeatMaps,
                   " labels, and `all` needs a `max_labels` of at most as many");
  }
  Selection selection;
  selection.all_ = settings.all();
  selection.max_labels_ = settings.max_labels();
  for (const std::string& name : settings.only()) {
    if (name.size() > kMaxNameBytes)
      return Invalid("a label has at most ", kMaxNameBytes, " bytes");
    if (const std::optional<int> known = labels.Find(name)) {
      selection.only_.push_back(*known);
    } else {
      ASSIGN_OR_RETURN(const int typed, selection.AddTyped(name, labels));
      selection.only_.push_back(labels.size() + typed);
    }
  }
  return selection;
}

absl::StatusOr<int> Selection::AddTyped(const std::string& name, const LabelIndex& labels) {
  if (name.size() > kMaxTypedBytes) {
    return Invalid("a label that the model lacks has at most ", kMaxTypedBytes, " bytes");
  }
  const std::string key = LabelKey(name);
  if (!HasLetterOrDigit(key)) return Invalid("the label \"", name, "\" has no letter or digit");
  const auto [entry, is_new] = typed_by_key_.try_emplace(key, static_cast<int>(typed_.size()));
  if (is_new) {
    if (typed_.size() == kMaxTypedLabels) {
      return Invalid("`only` takes at most ", kMaxTypedLabels, " labels that the model lacks");
    }
    typed_.push_back({.name = name, .near = labels.Near(name)});
  }
  return entry->second;
}

std::vector<int> Selection::Choose(const v1::ReasonResponse& verdict) const {
  if (!only_.empty()) return only_;
  std::vector<int> chosen;
  if (max_labels_ > 0) {
    for (const uint32_t ranked : verdict.ranking()) {
      const int label = static_cast<int>(ranked);
      if (all_ || verdict.accepted(label)) chosen.push_back(label);
      if (chosen.size() == max_labels_) break;
    }
    return chosen;
  }
  for (int label = 0; label < verdict.scores_size(); ++label) {
    if (all_ || verdict.accepted(label)) chosen.push_back(label);
  }
  std::ranges::stable_sort(chosen, std::greater(),
                           [&](int label) { return verdict.scores(label); });
  return chosen;
}

}  // namespace tagbank
