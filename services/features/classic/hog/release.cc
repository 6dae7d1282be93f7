#include "services/features/classic/hog/release.h"

#include <glib.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "services/features/classic/hog/detector.h"

namespace tagbank {
namespace {

constexpr std::string_view kList = "objectlist.txt";
// The release's list has 2 KB, and its model files have under 100 KB.
constexpr size_t kMaxFileBytes = 16 << 20;

struct Entry {
  uint32_t number = 0;
  std::string name{};
};

absl::StatusOr<std::vector<Entry>> ParseList(std::string_view text) {
  if (!g_utf8_validate_len(text.data(), text.size(), nullptr)) return Invalid("it is not UTF-8");
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  std::vector<Entry> entries;
  absl::flat_hash_set<uint32_t> numbers;
  int line_number = 0;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    ++line_number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || (entries.empty() && !absl::ascii_isdigit(line[0]))) continue;
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits('-', 1));
    Entry entry{.name = std::string(absl::StripAsciiWhitespace(parts.second))};
    if (!absl::SimpleAtoi(parts.first, &entry.number) || entry.name.empty() ||
        std::ranges::any_of(entry.name, absl::ascii_iscntrl)) {
      return Invalid("line ", line_number, " is not a number and a name, such as 1074-dog");
    }
    if (!numbers.insert(entry.number).second) {
      return Invalid("line ", line_number, " repeats the number ", entry.number);
    }
    entries.push_back(std::move(entry));
  }
  if (entries.empty()) return Invalid("it has no line that names an object, such as 1074-dog");
  return entries;
}

std::vector<std::string> DistinctNames(const std::vector<Entry>& entries) {
  absl::flat_hash_map<std::string, int> uses;
  for (const Entry& entry : entries) ++uses[absl::AsciiStrToLower(entry.name)];
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& [number, name] : entries) {
    const bool shared = uses[absl::AsciiStrToLower(name)] > 1;
    names.push_back(shared ? absl::StrCat(name, " (", number, ")") : name);
  }
  return names;
}

// Removes `text` up to the end of the first `mark`, and returns what stood before the mark.
absl::StatusOr<std::string_view> TakeUntil(std::string_view& text, std::string_view mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) {
    return Invalid("it is cut short or damaged: \"", mark, "\" is missing");
  }
  const std::string_view before = text.substr(0, at);
  text.remove_prefix(at + mark.size());
  return before;
}

// Removes `text` up to the end of the first "opening 1, 2, 3]", and returns those numbers.
absl::StatusOr<std::vector<float>> TakeNumbers(std::string_view& text, std::string_view opening) {
  RETURN_IF_ERROR(TakeUntil(text, opening).status());
  ASSIGN_OR_RETURN(const std::string_view list, TakeUntil(text, "]"));
  std::vector<float> numbers;
  for (const std::string_view word : absl::StrSplit(list, ',')) {
    if (!absl::SimpleAtof(word, &numbers.emplace_back())) {
      return Invalid("value ", numbers.size(), " of a list is not a number");
    }
  }
  return numbers;
}

absl::StatusOr<float> TakeNumber(std::string_view& text, std::string_view name) {
  ASSIGN_OR_RETURN(const auto numbers, TakeNumbers(text, absl::StrCat(name, "[1, 1] = [")));
  if (numbers.size() != 1) return Invalid(name, " is not one number");
  return numbers[0];
}

// From "w[rows, columns, 31] = [...]", where the row runs fastest and the channel slowest.
absl::StatusOr<HogMap> TakeWeights(std::string_view& text) {
  ASSIGN_OR_RETURN(const std::vector<float> shape, TakeNumbers(text, "w["));
  ASSIGN_OR_RETURN(const std::vector<float> values, TakeNumbers(text, "["));
  const auto is_side = [](float side) { return side >= 1 && side <= kMaxFilterSide; };
  if (shape.size() != 3 || !is_side(shape[0]) || !is_side(shape[1]) || shape[2] != kHogChannels) {
    return Invalid("a filter has 1 to ", kMaxFilterSide, " cells a side, and ", kHogChannels,
                   " channels");
  }
  HogMap weights{.rows = static_cast<int>(shape[0]), .columns = static_cast<int>(shape[1])};
  weights.values.resize(weights.Index(weights.rows, 0));
  if (values.size() != weights.values.size()) {
    return Invalid("a filter has ", values.size(), " weights, but its shape calls for ",
                   weights.values.size());
  }
  auto value = values.begin();
  for (int k = 0; k < kHogChannels; ++k) {
    for (int c = 0; c < weights.columns; ++c) {
      for (int r = 0; r < weights.rows; ++r) weights.At(r, c)[k] = *value++;
    }
  }
  return weights;
}

absl::StatusOr<HogDetector> ParseModel(std::string_view text) {
  ASSIGN_OR_RETURN(const float cell, TakeNumber(text, "sbin"));
  if (cell != kHogCell) return Invalid("its cells have ", cell, " pixels, not ", kHogCell);
  ASSIGN_OR_RETURN(std::string_view filters, TakeUntil(text, "offsets{"));
  ASSIGN_OR_RETURN(std::string_view offsets, TakeUntil(text, "blocksizes["));
  ASSIGN_OR_RETURN(const float count, TakeNumber(text, "numcomponents"));
  HogDetector detector;
  while (absl::StrContains(filters, "w[")) {
    RootFilter& filter = detector.components.emplace_back();
    ASSIGN_OR_RETURN(filter.weights, TakeWeights(filters));
    ASSIGN_OR_RETURN(filter.offset, TakeNumber(offsets, "w"));
  }
  if (count != static_cast<float>(detector.components.size())) {
    return Invalid("it has ", detector.components.size(), " filters for ", count, " components");
  }
  RETURN_IF_ERROR(TakeUntil(text, "partfilters{").status());
  if (!text.starts_with("0, 0}")) return Invalid("it has part filters; only root filters can run");
  // Checked here, so that the error names the file.
  RETURN_IF_ERROR(PackDetector(detector).status());
  return detector;
}

}  // namespace

bool IsReleaseFolder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kList, ignored);
}

absl::StatusOr<Detectors> ReadRelease(const fs::path& folder) {
  ASSIGN_OR_RETURN(const std::string list, ReadFile(folder / kList, kMaxFileBytes));
  ASSIGN_OR_RETURN(const std::vector<Entry> entries,
                   InContext((folder / kList).string(), ParseList(list)));
  std::vector<HogDetector> detectors;
  for (const Entry& entry : entries) {
    const fs::path path = folder / "models" / absl::StrCat(entry.number, "_hard.text");
    ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxFileBytes));
    ASSIGN_OR_RETURN(detectors.emplace_back(), InContext(path.string(), ParseModel(text)));
  }
  return MakeHogDetectors(DistinctNames(entries), detectors);
}

}  // namespace tagbank
