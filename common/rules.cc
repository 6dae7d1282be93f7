#include "common/rules.h"

#include <yaml-cpp/emitter.h>

#include <utility>

#include "common/status.h"

namespace tagbank {
namespace {

constexpr std::string_view kGroupExample = "\"- [indoor, outdoor]\"";
constexpr std::string_view kImplicationExample = "\"- {if: dog, then: animal}\"";

absl::Status CheckList(const YamlNode& node, std::string_view example) {
  if (node.kind == YamlNode::Kind::kList || node.kind == YamlNode::Kind::kEmpty) {
    return absl::OkStatus();
  }
  return InvalidAt(node.line, "expected a list of rules such as ", example);
}

absl::StatusOr<std::vector<Implication>> ParseImplications(const YamlNode& list) {
  RETURN_IF_ERROR(CheckList(list, kImplicationExample));
  std::vector<Implication> implications;
  size_t premise_bytes = 0;
  for (const YamlNode& rule : list.items) {
    RETURN_IF_ERROR(CheckKeys(rule, {"if", "then"}));
    const YamlNode* condition = rule.Find("if");
    const YamlNode* consequence = rule.Find("then");
    if (condition == nullptr || consequence == nullptr) {
      return InvalidAt(rule.line, R"(a rule needs both "if" and "then", as in )",
                       kImplicationExample);
    }
    ASSIGN_OR_RETURN(const std::string premise, TextOf(*condition, "one label after \"if\""));
    ASSIGN_OR_RETURN(std::vector<std::string> conclusions, TextsOf(*consequence, "a label"));
    if (conclusions.empty()) return InvalidAt(consequence->line, "\"then\" names no label");
    // Each conclusion gets its own copy of the premise.
    premise_bytes += premise.size() * conclusions.size();
    if (premise_bytes > kMaxYamlBytes) {
      return InvalidAt(rule.line, "written one a line, the rules would pass the limit of ",
                       kMaxYamlBytes >> 20, " MiB");
    }
    for (std::string& conclusion : conclusions) {
      implications.push_back({premise, std::move(conclusion), rule.line});
    }
  }
  return implications;
}

}  // namespace

absl::StatusOr<std::vector<Exclusion>> ParseExclusions(const YamlNode& groups) {
  RETURN_IF_ERROR(CheckList(groups, kGroupExample));
  std::vector<Exclusion> exclusions;
  for (const YamlNode& group : groups.items) {
    if (group.kind != YamlNode::Kind::kList || group.items.size() < 2) {
      return InvalidAt(group.line, "an exclusive group is a list of two labels or more, as in ",
                       kGroupExample);
    }
    ASSIGN_OR_RETURN(std::vector<std::string> labels, TextsOf(group, "a label"));
    exclusions.push_back({std::move(labels), group.line});
  }
  return exclusions;
}

absl::StatusOr<Rules> ParseRules(std::string_view yaml) {
  ASSIGN_OR_RETURN(const YamlNode root, ParseYaml(yaml));
  RETURN_IF_ERROR(CheckKeys(root, {"exclusive", "implies"}));
  Rules rules;
  if (const YamlNode* groups = root.Find("exclusive")) {
    ASSIGN_OR_RETURN(rules.exclusive, ParseExclusions(*groups));
  }
  if (const YamlNode* list = root.Find("implies")) {
    ASSIGN_OR_RETURN(rules.implies, ParseImplications(*list));
  }
  return rules;
}

std::string FormatRules(const Rules& rules) {
  std::string text;
  if (!rules.exclusive.empty()) text += "exclusive:\n";
  for (const Exclusion& group : rules.exclusive) {
    YAML::Emitter line;
    line << YAML::Flow << YAML::BeginSeq;
    for (const std::string& label : group.labels) line << label;
    line << YAML::EndSeq;
    absl::StrAppend(&text, "  - ", line.c_str(), "\n");
  }
  if (!rules.implies.empty()) text += "implies:\n";
  for (const Implication& rule : rules.implies) {
    YAML::Emitter line;
    line << YAML::Flow << YAML::BeginMap << "if" << rule.premise << "then" << rule.conclusion
         << YAML::EndMap;
    absl::StrAppend(&text, "  - ", line.c_str(), "\n");
  }
  return text;
}

}  // namespace tagbank
