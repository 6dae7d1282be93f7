// Rules in terms of label indices, checked, and with their consequences worked out.
#ifndef TAGBANK_SERVICES_REASONER_RULE_GRAPH_H_
#define TAGBANK_SERVICES_REASONER_RULE_GRAPH_H_

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/label_index.h"
#include "common/rules.h"

namespace tagbank {

// Immutable. The same rules in another order, or repeated, give the same graph.
class RuleGraph {
 public:
  // A label's place in an exclusive group.
  struct Membership {
    int group;
    int member;

    auto operator<=>(const Membership&) const = default;
  };

  struct SoftRule {
    bool exclusive;
    // A group's members, ascending; or the premise and the conclusion.
    std::vector<int> labels;
    float confidence;
    float weight;

    template <typename Visit>
    void ForEachPair(const Visit& visit) const {
      for (size_t second = 1; second < labels.size(); ++second) {
        for (size_t first = 0; first < second; ++first) visit(labels[first], labels[second]);
      }
    }
  };

  struct Refit {
    float scale;
    float bias;
  };

  // Bounds the (label, consequence) pairs looked at, and so the time to compile and to reason.
  // 10,000 labels in a hierarchy 20 deep need 200,000.
  static constexpr size_t kMaxConsequences = 4'000'000;

  // Refuses, with the line: an unknown label, a label twice in a group, a cycle of hard
  // implications, a label that would imply two members of one group, and a soft rule or a refit
  // that is given twice with different numbers.
  static absl::StatusOr<RuleGraph> Compile(const Rules& rules, const LabelIndex& labels);

  int size() const { return static_cast<int>(nodes_.size()); }
  const std::string& name(int label) const { return nodes_[label].name; }

  // The hard groups' members, ascending.
  const std::vector<std::vector<int>>& groups() const { return groups_; }
  // What `label` implies by a hard rule, and not through another label; ascending.
  absl::Span<const int> conclusions(int label) const { return nodes_[label].conclusions; }
  // All that is true where `label` is, itself included; ascending.
  absl::Span<const int> implied(int label) const { return nodes_[label].implied; }
  // The places in groups that those labels take; ascending, and at most one a group.
  absl::Span<const Membership> memberships(int label) const { return nodes_[label].memberships; }

  // Implications first, and then by their labels.
  const std::vector<SoftRule>& soft() const { return soft_; }
  // Empty for a label that no rule mentions, so that deleting its rules leaves nothing behind.
  const std::optional<Refit>& refit(int label) const { return nodes_[label].refit; }

 private:
  struct Node {
    std::string name;
    std::vector<int> conclusions;
    std::vector<int> implied;
    std::vector<Membership> memberships;
    std::optional<Refit> refit;
  };

  absl::Status AddRefits(const Rules& rules, const LabelIndex& labels);

  std::vector<Node> nodes_;
  std::vector<std::vector<int>> groups_;
  std::vector<SoftRule> soft_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_RULE_GRAPH_H_
