#include "services/reasoner/rule_graph.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "common/status.h"
#include "common/yaml.h"

namespace tagbank {
namespace {

// For each label, its direct conclusions and the lines that state them.
using Edges = std::vector<std::map<int, int>>;
// Each group's members, ascending, and the line that states it.
using Groups = std::map<std::vector<int>, int>;

absl::StatusOr<int> LabelAt(int line, std::string_view name, const LabelIndex& labels) {
  const absl::StatusOr<int> label = labels.Require(name);
  if (!label.ok()) return InvalidAt(line, label.status().message());
  return *label;
}

// The rules by label index, each once and in an order of their own.
struct Indexed {
  Groups groups;
  Edges edges;
  std::map<std::pair<bool, std::vector<int>>, Softness> soft;

  absl::Status AddSoft(int line, bool exclusive, const std::vector<int>& members,
                       const Softness& softness) {
    const Softness& first = soft.try_emplace({exclusive, members}, softness).first->second;
    if (first.weight == softness.weight && first.confidence == softness.confidence)
      return absl::OkStatus();
    return InvalidAt(line, "this rule is given twice, with different numbers");
  }

  absl::Status Add(const Exclusion& rule, const LabelIndex& labels) {
    std::vector<int> members;
    for (const std::string& name : rule.labels) {
      ASSIGN_OR_RETURN(members.emplace_back(), LabelAt(rule.line, name, labels));
    }
    std::ranges::sort(members);
    if (const auto twice = std::ranges::adjacent_find(members); twice != members.end()) {
      return InvalidAt(rule.line, "\"", labels.name(*twice), "\" is in this group twice");
    }
    if (members.size() < 2) return absl::OkStatus();
    if (rule.soft) return AddSoft(rule.line, true, members, *rule.soft);
    groups.try_emplace(std::move(members), rule.line);
    return absl::OkStatus();
  }

  absl::Status Add(const Implication& rule, const LabelIndex& labels) {
    ASSIGN_OR_RETURN(const int premise, LabelAt(rule.line, rule.premise, labels));
    ASSIGN_OR_RETURN(const int conclusion, LabelAt(rule.line, rule.conclusion, labels));
    // Soft rules may form cycles, but one from a label to itself is refused with the hard ones.
    if (rule.soft && premise != conclusion)
      return AddSoft(rule.line, false, {premise, conclusion}, *rule.soft);
    edges[premise].try_emplace(conclusion, rule.line);
    return absl::OkStatus();
  }
};

// Blames the cycle's last line in the file, which is likely the newest.
absl::Status CycleError(absl::Span<const int> cycle, const Edges& edges, const LabelIndex& labels) {
  std::string chain = absl::StrCat("\"", labels.name(cycle[0]), "\"");
  int line = 0;
  for (size_t i = 0; i < cycle.size(); ++i) {
    const int next = cycle[(i + 1) % cycle.size()];
    line = std::max(line, edges[cycle[i]].at(next));
    absl::StrAppend(&chain, " implies \"", labels.name(next), "\"");
  }
  return InvalidAt(line, "the rules form a cycle: ", chain);
}

// All labels, each after those that it implies. A depth-first search with its own stack, since a
// chain may be as long as the vocabulary.
absl::StatusOr<std::vector<int>> ConclusionsFirst(const Edges& edges, const LabelIndex& labels) {
  enum class State : uint8_t { kUnseen, kOnPath, kDone };
  std::vector<State> states(edges.size(), State::kUnseen);
  std::vector<std::map<int, int>::const_iterator> next_edge;
  for (const auto& conclusions : edges) next_edge.push_back(conclusions.begin());

  std::vector<int> order;
  std::vector<int> path;
  for (int start = 0; start < labels.size(); ++start) {
    if (states[start] == State::kUnseen) path.push_back(start);
    while (!path.empty()) {
      const int label = path.back();
      if (next_edge[label] == edges[label].end()) {
        states[label] = State::kDone;
        order.push_back(label);
        path.pop_back();
        continue;
      }
      states[label] = State::kOnPath;
      const int conclusion = (next_edge[label]++)->first;
      if (states[conclusion] == State::kOnPath) {
        path.erase(path.begin(), std::ranges::find(path, conclusion));
        return CycleError(path, edges, labels);
      }
      if (states[conclusion] == State::kUnseen) path.push_back(conclusion);
    }
  }
  return order;
}

template <typename T>
void SortDistinct(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

absl::Status ImpossibleError(int line, int label, int first, int second, const LabelIndex& labels) {
  const std::string start = absl::StrCat("\"", labels.name(label), "\" could never be true: it ");
  if (label == first || label == second) {
    return InvalidAt(line, start, "both implies and excludes \"",
                     labels.name(label == first ? second : first), "\"");
  }
  return InvalidAt(line, start, "implies \"", labels.name(first), "\" and \"", labels.name(second),
                   "\", which exclude each other");
}

}  // namespace

absl::StatusOr<RuleGraph> RuleGraph::Compile(const Rules& rules, const LabelIndex& labels) {
  Indexed indexed;
  indexed.edges.resize(labels.size());
  for (const Exclusion& rule : rules.exclusive) RETURN_IF_ERROR(indexed.Add(rule, labels));
  for (const Implication& rule : rules.implies) RETURN_IF_ERROR(indexed.Add(rule, labels));
  const auto& [groups, edges, soft] = indexed;
  ASSIGN_OR_RETURN(const std::vector<int> order, ConclusionsFirst(edges, labels));

  RuleGraph graph;
  graph.nodes_.resize(labels.size());
  std::vector<int> group_lines;
  for (const auto& [members, line] : groups) {
    for (const int member : members) {
      graph.nodes_[member].memberships.push_back({static_cast<int>(graph.groups_.size()), member});
    }
    group_lines.push_back(line);
    graph.groups_.push_back(members);
  }

  size_t consequences = 0;
  for (const int label : order) {
    Node& node = graph.nodes_[label];
    node.name = labels.name(label);
    node.implied = {label};
    for (const auto& [conclusion, line] : edges[label]) {
      const Node& parent = graph.nodes_[conclusion];
      consequences += parent.implied.size() + parent.memberships.size();
      if (consequences > kMaxConsequences) {
        return InvalidAt(line, "the rules have over ", kMaxConsequences,
                         " direct and indirect consequences; shorten the chains of implications");
      }
      node.implied.insert(node.implied.end(), parent.implied.begin(), parent.implied.end());
      node.memberships.insert(node.memberships.end(), parent.memberships.begin(),
                              parent.memberships.end());
    }
    // A conclusion that is reached twice is reached through another.
    std::ranges::sort(node.implied);
    for (const auto& [conclusion, line] : edges[label]) {
      if (std::ranges::equal_range(node.implied, conclusion).size() == 1)
        node.conclusions.push_back(conclusion);
    }
    SortDistinct(node.implied);
    SortDistinct(node.memberships);
    const auto clash = std::ranges::adjacent_find(node.memberships, {}, &Membership::group);
    if (clash != node.memberships.end()) {
      // A group that has no line is the model's own, so an added implication is to blame.
      int line = 0;
      for (const int premise : node.implied) {
        for (const auto& edge : edges[premise]) line = std::max(line, edge.second);
      }
      if (group_lines[clash->group] > 0) line = group_lines[clash->group];
      return ImpossibleError(line, label, clash[0].member, clash[1].member, labels);
    }
  }
  for (const auto& [rule, softness] : soft) {
    graph.soft_.push_back({.exclusive = rule.first,
                           .labels = rule.second,
                           .confidence = softness.confidence,
                           .weight = softness.weight});
  }
  RETURN_IF_ERROR(graph.AddRefits(rules, labels));
  return graph;
}

absl::Status RuleGraph::AddRefits(const Rules& rules, const LabelIndex& labels) {
  for (const tagbank::Refit& rule : rules.refits) {
    ASSIGN_OR_RETURN(const int label, LabelAt(rule.line, rule.label, labels));
    std::optional<Refit>& refit = nodes_[label].refit;
    if (refit && (refit->scale != rule.scale || refit->bias != rule.bias)) {
      return InvalidAt(rule.line, "\"", name(label),
                       "\" is refitted twice, with different numbers");
    }
    refit = {.scale = rule.scale, .bias = rule.bias};
  }
  std::vector<bool> mentioned(size());
  for (const SoftRule& rule : soft_) {
    for (const int label : rule.labels) mentioned[label] = true;
  }
  for (const Node& node : nodes_) {
    for (const int label : node.conclusions) mentioned[label] = true;
  }
  for (int label = 0; label < size(); ++label) {
    Node& node = nodes_[label];
    if (!mentioned[label] && node.conclusions.empty() && node.memberships.empty())
      node.refit.reset();
  }
  return absl::OkStatus();
}

}  // namespace tagbank
