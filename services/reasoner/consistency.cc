#include "services/reasoner/consistency.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/status.h"
#include "common/truth.h"

namespace tagbank {
namespace {

// A group's two highest scores: one of them is any member's strongest rival.
class Leaders {
 public:
  struct Entry {
    int label = kNoLabel;
    float score = 0;
  };

  const Entry& RivalOf(int member) const { return first_.label == member ? second_ : first_; }

  void Raise(int member, float score) {
    if (first_.label == member) {
      first_.score = std::max(first_.score, score);
    } else if (score > first_.score) {
      second_ = std::exchange(first_, {member, score});
    } else if (score > second_.score) {
      second_ = {member, score};
    }
  }

 private:
  Entry first_;
  Entry second_;
};

void SortBestFirst(std::vector<int>& labels, absl::Span<const float> scores) {
  std::ranges::sort(
      labels, [&](int a, int b) { return scores[a] != scores[b] ? scores[a] > scores[b] : a < b; });
}

// Which member of each group is true.
class Holders {
 public:
  explicit Holders(const RuleGraph& graph)
      : graph_(graph), holders_(graph.groups().size(), kNoLabel) {}

  // The exclusion that keeps `label` from being true, if any.
  Link Obstacle(int label) const {
    for (const auto [group, member] : graph_.memberships(label)) {
      const int holder = holders_[group];
      if (holder != kNoLabel && holder != member)
        return {.from = holder, .to = member, .excludes = true};
    }
    return {};
  }

  void Admit(int label) {
    for (const auto [group, member] : graph_.memberships(label)) holders_[group] = member;
  }

 private:
  const RuleGraph& graph_;
  std::vector<int> holders_;
};

}  // namespace

std::vector<float> Reconcile(const RuleGraph& graph, absl::Span<const float> before,
                             std::vector<Cause>& causes) {
  std::vector<int> order(graph.size());
  std::iota(order.begin(), order.end(), 0);
  SortBestFirst(order, before);

  std::vector<float> scores(graph.size(), 0);
  std::vector<Leaders> leaders(graph.groups().size());
  for (const int label : order) {
    float kept = before[label];
    for (const auto [group, member] : graph.memberships(label)) {
      const Leaders::Entry& rival = leaders[group].RivalOf(member);
      if (kept <= 1 - rival.score) continue;
      kept = 1 - rival.score;
      causes[label].loss = {.from = rival.label, .to = member, .excludes = true};
    }
    for (const auto [group, member] : graph.memberships(label)) leaders[group].Raise(member, kept);
    for (const int conclusion : graph.implied(label)) {
      if (kept <= scores[conclusion]) continue;
      scores[conclusion] = kept;
      if (conclusion != label) causes[conclusion].gain = {.from = label, .to = conclusion};
    }
  }
  return scores;
}

absl::StatusOr<std::vector<int8_t>> Consequences(const RuleGraph& graph,
                                                 absl::Span<const int8_t> known,
                                                 std::vector<Cause>& causes) {
  std::vector<int8_t> settled(known.begin(), known.end());
  Holders holders(graph);
  for (int label = 0; label < graph.size(); ++label) {
    if (known[label] != kPresent || holders.Obstacle(label)) continue;
    holders.Admit(label);
    for (const int conclusion : graph.implied(label)) {
      if (settled[conclusion] != kUnknown) continue;
      settled[conclusion] = kPresent;
      causes[conclusion].gain = {.from = label, .to = conclusion};
    }
  }
  for (int label = 0; label < graph.size(); ++label) {
    Link obstacle = holders.Obstacle(label);
    for (const int conclusion : graph.implied(label)) {
      if (conclusion != label && known[conclusion] == kAbsent)
        obstacle = {.from = label, .to = conclusion};
    }
    if (!obstacle) continue;
    if (known[label] == kPresent) {
      return Invalid("the known labels contradict each other: ", LinkText(graph, label, obstacle));
    }
    settled[label] = kAbsent;
    causes[label].loss = obstacle;
  }
  return settled;
}

std::vector<bool> Accept(const RuleGraph& graph, absl::Span<const float> scores,
                         absl::Span<const float> thresholds, absl::Span<const int8_t> settled,
                         std::vector<Cause>& causes) {
  std::vector<bool> accepted(graph.size(), false);
  Holders holders(graph);
  std::vector<int> candidates;
  for (int label = 0; label < graph.size(); ++label) {
    if (settled.empty() || settled[label] == kUnknown) {
      if (scores[label] >= thresholds[label]) candidates.push_back(label);
    } else if (settled[label] == kPresent) {
      accepted[label] = true;
      holders.Admit(label);
    }
  }
  SortBestFirst(candidates, scores);
  for (const int label : candidates) {
    if (const Link obstacle = holders.Obstacle(label)) {
      causes[label].loss = obstacle;
      continue;
    }
    holders.Admit(label);
    for (const int conclusion : graph.implied(label)) {
      if (!accepted[conclusion] && scores[conclusion] < thresholds[conclusion]) {
        causes[conclusion].gain = {.from = label, .to = conclusion};
      }
      accepted[conclusion] = true;
    }
  }
  return accepted;
}

int CountContradictions(const RuleGraph& graph, const std::vector<bool>& accepted) {
  int count = 0;
  for (const std::vector<int>& members : graph.groups()) {
    if (std::ranges::count_if(members, [&](int member) { return accepted[member]; }) > 1) ++count;
  }
  for (int label = 0; label < graph.size(); ++label) {
    for (const int conclusion : graph.conclusions(label)) {
      if (accepted[label] && !accepted[conclusion]) ++count;
    }
  }
  return count;
}

}  // namespace tagbank
