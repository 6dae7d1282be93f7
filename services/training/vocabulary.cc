#include "services/training/vocabulary.h"

#include <glib.h>

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/label_index.h"
#include "common/status.h"
#include "common/yaml.h"

namespace tagbank {
namespace {

using Kind = YamlNode::Kind;

constexpr size_t kMaxPrompts = 100;

// The file is UTF-8, but yaml-cpp turns these escapes into single bytes that are not.
absl::Status CheckEscapes(std::string_view text, int line) {
  if (g_utf8_validate_len(text.data(), text.size(), nullptr) != 0) return absl::OkStatus();
  return InvalidAt(line, R"(write a plain space in place of \_, \N or \0)");
}

// Collects labels, and then checks the rules against them.
class VocabularyReader {
 public:
  // `settings` is a map, or empty, or the `null` that YAML libraries write for none.
  absl::Status AddLabel(const YamlNode& name, const YamlNode& settings) {
    if (std::ssize(vocabulary_.labels) == kMaxVocabularyLabels) {
      return InvalidAt(name.line, "a vocabulary has at most ", kMaxVocabularyLabels, " labels");
    }
    if (!absl::EqualsIgnoreCase(settings.text, "null")) {
      RETURN_IF_ERROR(CheckKeys(settings, {"aliases", "parents", "prompts", "fitted"}));
    }
    VocabularyLabel& label = vocabulary_.labels.emplace_back();
    ASSIGN_OR_RETURN(label.name, TextOf(name, "a label"));
    RETURN_IF_ERROR(CheckEscapes(label.name, name.line));
    RETURN_IF_ERROR(Claim(label.name, name.line));
    for (size_t i = 0; i < settings.keys.size(); ++i) {
      RETURN_IF_ERROR(Set(settings.keys[i].text, settings.items[i], label));
    }
    return absl::OkStatus();
  }

  // `labels` maps names to settings, or is a list of names.
  absl::Status AddLabels(const YamlNode& labels) {
    if (labels.kind == Kind::kText) return InvalidAt(labels.line, "expected a list of labels");
    for (size_t i = 0; i < labels.items.size(); ++i) {
      RETURN_IF_ERROR(labels.kind == Kind::kMap ? AddLabel(labels.keys[i], labels.items[i])
                                                : AddLabel(labels.items[i], {}));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Vocabulary> Finish(std::vector<Exclusion> groups = {}) && {
    if (vocabulary_.labels.empty()) return Invalid("the vocabulary has no labels");
    for (Implication& rule : vocabulary_.rules.implies) {
      ASSIGN_OR_RETURN(rule.conclusion, Resolve(rule.conclusion, rule.line));
    }
    for (Exclusion& group : groups) {
      for (std::string& member : group.labels) {
        ASSIGN_OR_RETURN(member, Resolve(member, group.line));
      }
    }
    vocabulary_.rules.exclusive = std::move(groups);
    return std::move(vocabulary_);
  }

 private:
  struct Owner {
    size_t label;
    int line;
  };

  absl::Status Set(std::string_view key, const YamlNode& value, VocabularyLabel& label) {
    if (key == "fitted") {
      if (absl::SimpleAtob(value.text, &label.fitted)) return absl::OkStatus();
      return InvalidAt(value.line, "\"fitted\" is true or false");
    }
    ASSIGN_OR_RETURN(std::vector<std::string> texts, TextsOf(value, "text"));
    for (const std::string& text : texts) RETURN_IF_ERROR(CheckEscapes(text, value.line));
    if (key == "aliases") {
      for (const std::string& alias : texts) RETURN_IF_ERROR(Claim(alias, value.line));
      label.aliases = std::move(texts);
    } else if (key == "parents") {
      for (std::string& parent : texts) {
        vocabulary_.rules.implies.push_back({label.name, std::move(parent), value.line});
      }
    } else if (texts.size() > kMaxPrompts) {
      return InvalidAt(value.line, "a label has at most ", kMaxPrompts, " prompts");
    } else {
      label.prompts = std::move(texts);
    }
    return absl::OkStatus();
  }

  // Reserves a name or an alias for the newest label.
  absl::Status Claim(std::string_view name, int line) {
    const std::string key = NewLabelKey(name);
    if (key.empty()) {
      return InvalidAt(line, "a name is a word or a phrase of at most ", kMaxLabelNameBytes,
                       " bytes, with no control characters");
    }
    const auto [first, is_new] =
        owners_.try_emplace(key, Owner{.label = vocabulary_.labels.size() - 1, .line = line});
    if (is_new) return absl::OkStatus();
    return InvalidAt(line, "\"", name, "\" is repeated from line ", first->second.line);
  }

  absl::StatusOr<std::string> Resolve(std::string_view name, int line) const {
    const auto found = owners_.find(LabelKey(name));
    if (found == owners_.end()) return InvalidAt(line, "\"", name, "\" is not one of the labels");
    return vocabulary_.labels[found->second.label].name;
  }

  Vocabulary vocabulary_;
  absl::flat_hash_map<std::string, Owner> owners_;
};

// Reads words, one a line or between commas, as a YAML list. YAML itself would join the lines into
// one text. The result is empty if some line is YAML's: a key, a list item or a bracket.
YamlNode ReadPlainList(std::string_view text) {
  YamlNode list;
  int number = 0;
  for (std::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.starts_with('#')) continue;
    line = line.substr(0, line.find(" #"));
    if (line.starts_with('-') || line.find_first_of(":[{") != std::string_view::npos) return {};
    for (const std::string_view word :
         absl::StrSplit(line, absl::ByAnyChar(",;\t\r"), absl::SkipWhitespace())) {
      list.kind = Kind::kList;
      YamlNode& item = list.items.emplace_back();
      item.kind = Kind::kText;
      item.line = number;
      item.text = absl::StripAsciiWhitespace(word);
    }
  }
  return list;
}

}  // namespace

absl::StatusOr<Vocabulary> ParseVocabulary(std::string_view yaml) {
  if (yaml.size() > kMaxYamlBytes) {
    return Invalid("a vocabulary has at most ", kMaxYamlBytes >> 20, " MiB");
  }
  if (!yaml.empty() && g_utf8_validate_len(yaml.data(), yaml.size(), nullptr) == 0) {
    return Invalid("the vocabulary is not UTF-8 text");
  }
  YamlNode root = ReadPlainList(yaml);
  if (root.kind == Kind::kEmpty) {
    ASSIGN_OR_RETURN(root, ParseYaml(yaml));
  }
  VocabularyReader reader;
  if (root.kind == Kind::kList) {
    RETURN_IF_ERROR(reader.AddLabels(root));
    return std::move(reader).Finish();
  }
  RETURN_IF_ERROR(CheckKeys(root, {"labels", "exclusive"}));
  if (const YamlNode* labels = root.Find("labels")) RETURN_IF_ERROR(reader.AddLabels(*labels));
  std::vector<Exclusion> groups;
  if (const YamlNode* exclusive = root.Find("exclusive")) {
    ASSIGN_OR_RETURN(groups, ParseExclusions(*exclusive));
  }
  return std::move(reader).Finish(std::move(groups));
}

}  // namespace tagbank
