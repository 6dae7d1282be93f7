#include "services/gateway/http/query.h"

#include <cstdint>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/glib_string.h"
#include "common/status.h"
#include "common/utf8.h"

namespace tagbank {
namespace {

absl::StatusOr<std::string> Unescape(std::string_view text) {
  const GlibString plain(
      g_uri_unescape_string(absl::StrReplaceAll(text, {{"+", " "}}).c_str(), nullptr));
  if (plain != nullptr && ValidUtf8(plain.get()) == plain.get()) return plain.get();
  return Invalid("\"", text, "\" in the query is not percent-encoded UTF-8");
}

// A bare name means true.
absl::StatusOr<bool> Truth(std::string_view value) {
  bool truth = true;
  if (value.empty() || absl::SimpleAtob(value, &truth)) return truth;
  return Invalid("it is true or false, not \"", value, "\"");
}

absl::Status AddLabels(std::string_view name, std::string_view value, v1::Settings& settings) {
  for (const std::string_view part : absl::StrSplit(value, ',')) {
    const std::string label(absl::StripAsciiWhitespace(part));
    if (label.empty()) return Invalid("a label is empty");
    const bool present = name == "present";
    if (name == "only") {
      settings.add_only(label);
    } else if (settings.mutable_known()->try_emplace(label, present).first->second != present) {
      return Invalid("\"", label, "\" is given as both present and absent");
    }
  }
  return absl::OkStatus();
}

absl::Status Set(std::string_view name, const std::string& value, v1::Settings& settings) {
  if (name == "model") {
    settings.set_model(value);
  } else if (name == "all" || name == "explain" || name == "heat_maps") {
    ASSIGN_OR_RETURN(const bool truth, Truth(value));
    if (name == "all") settings.set_all(truth);
    if (name == "explain") settings.set_explain(truth);
    if (name == "heat_maps") settings.set_heat_maps(truth);
  } else if (name == "max_labels") {
    uint32_t count = 0;
    if (!absl::SimpleAtoi(value, &count)) return Invalid("\"", value, "\" is not a count");
    settings.set_max_labels(count);
  } else if (name == "reasoning") {
    const std::string upper = absl::AsciiStrToUpper(absl::StrReplaceAll(value, {{"-", "_"}}));
    v1::ReasoningMode mode = {};
    if (!v1::ReasoningMode_Parse("REASONING_MODE_" + upper, &mode)) {
      return Invalid("it is joint, none, paper-2010 or paper-2011, not \"", value, "\"");
    }
    settings.set_reasoning(mode);
  } else {
    return Invalid("there is no such parameter; there are model, only, all, explain, heat_maps, ",
                   "max_labels, reasoning, present and absent");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Query> ParseQuery(std::string_view text) {
  Query query;
  for (const std::string_view part : absl::StrSplit(text, '&', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> halves =
        absl::StrSplit(part, absl::MaxSplits('=', 1));
    auto& [name, value] = query.emplace_back();
    ASSIGN_OR_RETURN(name, Unescape(halves.first));
    // The message is logged, so it does not quote a key.
    const absl::StatusOr<std::string> plain = Unescape(halves.second);
    if (!plain.ok()) return Invalid("the value of \"", name, "\" is not percent-encoded UTF-8");
    value = *plain;
  }
  return query;
}

absl::StatusOr<v1::Settings> SettingsOf(const Query& query) {
  v1::Settings settings;
  std::set<std::string_view> seen;
  for (const auto& [name, value] : query) {
    const std::string context = absl::StrCat("query parameter \"", name, "\"");
    const bool list = name == "only" || name == "present" || name == "absent";
    if (!list && !seen.insert(name).second) return Invalid(context, ": it is given twice");
    RETURN_IF_ERROR(
        InContext(context, list ? AddLabels(name, value, settings) : Set(name, value, settings)));
  }
  return settings;
}

}  // namespace tagbank
