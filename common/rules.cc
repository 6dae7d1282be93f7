#include "common/rules.h"

#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "common/name_in.h"
#include "common/status.h"

namespace tagbank {
namespace {

constexpr std::string_view kGroupExample = "\"- [indoor, outdoor]\"";
constexpr std::string_view kImplicationExample = "\"- {if: dog, then: animal}\"";
constexpr std::string_view kRefitExample = "\"- {label: sea, scale: 0.9, bias: -0.4}\"";
constexpr std::string_view kUsePoint =
    "write a number with a decimal point and no comma, as in 0.83";
constexpr double kLeastConfidence = 1e-6;

constexpr std::string_view kSoftComment =
    "# A rule with numbers is soft. It held in a share `confidence` of the `support` pictures "
    "that\n"
    "# it is about, and breaking it makes a labelling exp(`weight`) times less likely.\n"
    "# Delete a rule's numbers to make it hard, or its line to drop it.\n";
constexpr std::string_view kRefitComment =
    "# Joint inference starts these labels from scale * logit + bias, which was fitted with the\n"
    "# rules so that no evidence counts twice. A label that no rule mentions is left as it is.\n";

absl::Status CheckList(const YamlNode& node, std::string_view example) {
  if (node.kind == YamlNode::Kind::kList || node.kind == YamlNode::Kind::kEmpty) {
    return absl::OkStatus();
  }
  return InvalidAt(node.line, "expected a list of rules such as ", example);
}

// Between braces, "weight: 1,5" is a weight of 1 and then a key "5".
absl::Status CheckRuleKeys(const YamlNode& rule, absl::Span<const std::string_view> known) {
  for (const YamlNode& key : rule.keys) {
    if (key.text.find_first_not_of("0123456789.% ") == std::string::npos) {
      return InvalidAt(key.line, "\"", key.text, "\" follows a comma; ", kUsePoint);
    }
  }
  return CheckKeys(rule, known);
}

// Empty if the rule lacks `key`. "83%" is 0.83.
absl::StatusOr<std::optional<double>> NumberOf(const YamlNode& rule, std::string_view key,
                                               double least, double most) {
  const YamlNode* node = rule.Find(key);
  if (node == nullptr) return std::nullopt;
  ASSIGN_OR_RETURN(const std::string text,
                   TextOf(*node, absl::StrCat("a number after \"", key, "\"")));
  const auto refuse = [&](const auto&... cause) {
    return InvalidAt(node->line, "the ", key, " is \"", text, "\"; ", cause...);
  };
  if (text.contains(',')) return refuse(kUsePoint);
  std::string_view digits = text;
  const double unit = key == "confidence" && absl::ConsumeSuffix(&digits, "%") ? 100 : 1;
  double value = 0;
  if (!absl::SimpleAtod(digits, &value) || std::isnan(value) || value / unit < least ||
      value / unit > most) {
    return refuse("it must be a number from ", least, " to ", most,
                  key == "confidence" ? ", or a percentage such as 83%" : "");
  }
  return value / unit;
}

// Either number gives the other: breaking the rule leaves a share 1 - confidence of the weight.
absl::StatusOr<std::optional<Softness>> SoftnessOf(const YamlNode& rule) {
  ASSIGN_OR_RETURN(const auto confidence, NumberOf(rule, "confidence", kLeastConfidence, 1));
  ASSIGN_OR_RETURN(const auto weight, NumberOf(rule, "weight", 0, Softness::kMaxWeight));
  ASSIGN_OR_RETURN(const auto support,
                   NumberOf(rule, "support", 0, std::numeric_limits<int>::max()));
  if (support && *support != std::floor(*support)) {
    return InvalidAt(rule.line, "the support is a count of pictures, not ", *support);
  }
  if (!confidence && !weight) return std::nullopt;
  Softness soft{.support = static_cast<int>(support.value_or(0))};
  if (weight) soft.weight = static_cast<float>(*weight);
  soft.confidence = confidence ? static_cast<float>(*confidence)
                               : std::max<float>(-std::expm1(-soft.weight), kLeastConfidence);
  if (!weight) soft.weight = std::min(-std::log1p(-soft.confidence), Softness::kMaxWeight);
  return soft;
}

absl::StatusOr<Exclusion> ParseExclusion(const YamlNode& group) {
  Exclusion rule{.labels = {}, .line = group.line};
  const YamlNode* members = &group;
  if (group.kind == YamlNode::Kind::kMap) {
    RETURN_IF_ERROR(CheckRuleKeys(group, {"labels", "confidence", "support", "weight"}));
    ASSIGN_OR_RETURN(rule.soft, SoftnessOf(group));
    members = group.Find("labels");
  }
  if (members == nullptr || members->kind != YamlNode::Kind::kList || members->items.size() < 2) {
    return InvalidAt(group.line, "an exclusive group is a list of two labels or more, as in ",
                     kGroupExample);
  }
  if (rule.soft && members->items.size() > Softness::kMaxGroup) {
    return InvalidAt(group.line, "a soft group has at most ", Softness::kMaxGroup,
                     " labels; split it, or delete its numbers to make it hard");
  }
  ASSIGN_OR_RETURN(rule.labels, TextsOf(*members, "a label"));
  return rule;
}

absl::StatusOr<std::vector<Implication>> ParseImplications(const YamlNode& list) {
  RETURN_IF_ERROR(CheckList(list, kImplicationExample));
  std::vector<Implication> implications;
  size_t premise_bytes = 0;
  for (const YamlNode& rule : list.items) {
    RETURN_IF_ERROR(CheckRuleKeys(rule, {"if", "then", "confidence", "support", "weight"}));
    const YamlNode* condition = rule.Find("if");
    const YamlNode* consequence = rule.Find("then");
    if (condition == nullptr || consequence == nullptr) {
      return InvalidAt(rule.line, R"(a rule needs both "if" and "then", as in )",
                       kImplicationExample);
    }
    ASSIGN_OR_RETURN(const std::string premise, TextOf(*condition, "one label after \"if\""));
    ASSIGN_OR_RETURN(std::vector<std::string> conclusions, TextsOf(*consequence, "a label"));
    if (conclusions.empty()) return InvalidAt(consequence->line, "\"then\" names no label");
    ASSIGN_OR_RETURN(const std::optional<Softness> soft, SoftnessOf(rule));
    // Each conclusion gets its own copy of the premise.
    premise_bytes += premise.size() * conclusions.size();
    if (premise_bytes > kMaxYamlBytes) {
      return InvalidAt(rule.line, "written one a line, the rules would pass the limit of ",
                       kMaxYamlBytes >> 20, " MiB");
    }
    for (std::string& conclusion : conclusions) {
      implications.push_back({premise, std::move(conclusion), rule.line, soft});
    }
  }
  return implications;
}

absl::StatusOr<std::vector<Refit>> ParseRefits(const YamlNode& list) {
  RETURN_IF_ERROR(CheckList(list, kRefitExample));
  std::vector<Refit> refits;
  for (const YamlNode& rule : list.items) {
    RETURN_IF_ERROR(CheckRuleKeys(rule, {"label", "scale", "bias"}));
    const YamlNode* label = rule.Find("label");
    if (label == nullptr) {
      return InvalidAt(rule.line, R"(a refit needs a "label", as in )", kRefitExample);
    }
    ASSIGN_OR_RETURN(std::string name, TextOf(*label, "one label after \"label\""));
    ASSIGN_OR_RETURN(const auto scale, NumberOf(rule, "scale", -Refit::kLimit, Refit::kLimit));
    ASSIGN_OR_RETURN(const auto bias, NumberOf(rule, "bias", -Refit::kLimit, Refit::kLimit));
    refits.push_back({.label = std::move(name),
                      .scale = static_cast<float>(scale.value_or(1)),
                      .bias = static_cast<float>(bias.value_or(0)),
                      .line = rule.line});
  }
  return refits;
}

absl::StatusOr<ReasoningMode> ParseMode(const YamlNode& node) {
  ASSIGN_OR_RETURN(const std::string text, TextOf(node, "a mode such as \"joint\""));
  std::string names;
  for (const auto& [name, mode] : ReasoningModeNames()) {
    if (name == absl::AsciiStrToLower(text)) return mode;
    absl::StrAppend(&names, names.empty() ? "" : ", ", name);
  }
  return InvalidAt(node.line, "unknown mode \"", text, "\"; expected one of ", names);
}

// What a rule's numbers are about; empty if it has none.
using Subject = std::vector<std::string>;

Subject SubjectOf(const Exclusion& rule) {
  Subject labels = rule.soft ? rule.labels : Subject();
  std::ranges::sort(labels);
  return labels;
}
Subject SubjectOf(const Implication& rule) {
  return rule.soft ? Subject{rule.premise, rule.conclusion} : Subject();
}
Subject SubjectOf(const Refit& rule) { return {rule.label}; }

template <typename Rule>
void Merge(std::vector<Rule>& base, const std::vector<Rule>& added) {
  std::set<Subject> replaced;
  for (const Rule& rule : added) replaced.insert(SubjectOf(rule));
  replaced.erase(Subject());
  std::erase_if(base, [&](const Rule& rule) { return replaced.contains(SubjectOf(rule)); });
  for (Rule& rule : base) rule.line = 0;
  base.insert(base.end(), added.begin(), added.end());
}

std::string Short(float number) { return absl::StrFormat("%.4g", number); }

void Emit(const Softness& soft, YAML::Emitter& line) {
  line << "confidence" << Short(soft.confidence);
  if (soft.support > 0) line << "support" << soft.support;
  line << "weight" << Short(soft.weight);
}

void Emit(const Exclusion& rule, YAML::Emitter& line) {
  if (rule.soft) line << YAML::BeginMap << "labels";
  line << YAML::BeginSeq;
  for (const std::string& label : rule.labels) line << label;
  line << YAML::EndSeq;
  if (!rule.soft) return;
  Emit(*rule.soft, line);
  line << YAML::EndMap;
}

void Emit(const Implication& rule, YAML::Emitter& line) {
  line << YAML::BeginMap << "if" << rule.premise << "then" << rule.conclusion;
  if (rule.soft) Emit(*rule.soft, line);
  line << YAML::EndMap;
}

void Emit(const Refit& rule, YAML::Emitter& line) {
  line << YAML::BeginMap << "label" << rule.label << "scale" << Short(rule.scale) << "bias"
       << Short(rule.bias) << YAML::EndMap;
}

template <typename Rule>
std::string Section(std::string_view key, const std::vector<Rule>& rules) {
  std::string text = rules.empty() ? "" : absl::StrCat(key, ":\n");
  for (const Rule& rule : rules) {
    YAML::Emitter line;
    line << YAML::Flow;
    Emit(rule, line);
    absl::StrAppend(&text, "  - ", line.c_str(), "\n");
  }
  return text;
}

constexpr auto kIsHard = [](const auto& rule) { return !rule.soft.has_value(); };

template <typename Rule>
std::vector<Rule> HardFirst(std::vector<Rule> rules) {
  std::ranges::stable_partition(rules, kIsHard);
  return rules;
}

}  // namespace

absl::StatusOr<std::vector<Exclusion>> ParseExclusions(const YamlNode& groups) {
  RETURN_IF_ERROR(CheckList(groups, kGroupExample));
  std::vector<Exclusion> exclusions;
  for (const YamlNode& group : groups.items) {
    ASSIGN_OR_RETURN(exclusions.emplace_back(), ParseExclusion(group));
  }
  return exclusions;
}

absl::StatusOr<Rules> ParseRules(std::string_view yaml) {
  ASSIGN_OR_RETURN(const YamlNode root, ParseYaml(yaml));
  RETURN_IF_ERROR(CheckKeys(root, {"exclusive", "implies", "refit", "mode"}));
  Rules rules;
  if (const YamlNode* groups = root.Find("exclusive")) {
    ASSIGN_OR_RETURN(rules.exclusive, ParseExclusions(*groups));
  }
  if (const YamlNode* list = root.Find("implies")) {
    ASSIGN_OR_RETURN(rules.implies, ParseImplications(*list));
  }
  if (const YamlNode* list = root.Find("refit")) {
    ASSIGN_OR_RETURN(rules.refits, ParseRefits(*list));
  }
  if (const YamlNode* mode = root.Find("mode")) {
    ASSIGN_OR_RETURN(rules.mode, ParseMode(*mode));
  }
  return rules;
}

absl::StatusOr<Rules> ReadRulesFile(const fs::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxYamlBytes));
  return InContext(path.native(), ParseRules(text));
}

Rules MergeRules(Rules base, const Rules& added) {
  Merge(base.exclusive, added.exclusive);
  Merge(base.implies, added.implies);
  Merge(base.refits, added.refits);
  if (added.mode) base.mode = added.mode;
  return base;
}

std::string FormatRules(const Rules& rules) {
  std::string text;
  if (rules.mode) text = absl::StrCat("mode: ", NameIn(ReasoningModeNames(), *rules.mode), "\n");
  if (!std::ranges::all_of(rules.exclusive, kIsHard) ||
      !std::ranges::all_of(rules.implies, kIsHard)) {
    text += kSoftComment;
  }
  absl::StrAppend(&text, Section("exclusive", HardFirst(rules.exclusive)),
                  Section("implies", HardFirst(rules.implies)),
                  rules.refits.empty() ? "" : kRefitComment, Section("refit", rules.refits));
  return text;
}

}  // namespace tagbank
