// Rules in terms of label indices, checked, and with their consequences worked out.
#ifndef TAGBANK_SERVICES_REASONER_RULE_GRAPH_H_
#define TAGBANK_SERVICES_REASONER_RULE_GRAPH_H_

#include <compare>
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

  // Bounds the (label, consequence) pairs looked at, and so the time to compile and to reason.
  // 10,000 labels in a hierarchy 20 deep need 200,000.
  static constexpr size_t kMaxConsequences = 4'000'000;

  // Refuses, with the line: an unknown label, a label twice in a group, a cycle of implications,
  // and a label that would imply two members of one group.
  static absl::StatusOr<RuleGraph> Compile(const Rules& rules, const LabelIndex& labels);

  int size() const { return static_cast<int>(nodes_.size()); }
  int group_count() const { return group_count_; }
  const std::string& name(int label) const { return nodes_[label].name; }

  // All that is true where `label` is, itself included; ascending.
  absl::Span<const int> implied(int label) const { return nodes_[label].implied; }
  // The places in groups that those labels take; ascending, and at most one a group.
  absl::Span<const Membership> memberships(int label) const { return nodes_[label].memberships; }

 private:
  struct Node {
    std::string name;
    std::vector<int> implied;
    std::vector<Membership> memberships;
  };

  std::vector<Node> nodes_;
  int group_count_ = 0;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_RULE_GRAPH_H_
