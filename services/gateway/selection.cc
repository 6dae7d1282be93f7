#include "services/gateway/selection.h"

#include <algorithm>

#include "common/status.h"

namespace tagbank {

absl::StatusOr<Selection> Selection::For(const v1::Settings& settings, const LabelIndex& labels) {
  constexpr int kMaxNames = 20'000;
  constexpr size_t kMaxNameBytes = 1024;
  if (settings.all() && !settings.only().empty())
    return Invalid("choose `all` or `only`, not both");
  if (settings.only_size() > kMaxNames)
    return Invalid("`only` takes at most ", kMaxNames, " labels");
  Selection selection;
  selection.all_ = settings.all();
  for (const std::string& name : settings.only()) {
    if (name.size() > kMaxNameBytes)
      return Invalid("a label has at most ", kMaxNameBytes, " bytes");
    ASSIGN_OR_RETURN(selection.only_.emplace_back(), labels.Require(name));
  }
  return selection;
}

std::vector<int> Selection::Choose(const v1::ReasonResponse& verdict) const {
  if (!only_.empty()) return only_;
  std::vector<int> chosen;
  for (int label = 0; label < verdict.scores_size(); ++label) {
    if (all_ || verdict.accepted(label)) chosen.push_back(label);
  }
  std::ranges::stable_sort(chosen, std::greater(),
                           [&](int label) { return verdict.scores(label); });
  return chosen;
}

}  // namespace tagbank
