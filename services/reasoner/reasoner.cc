#include "services/reasoner/reasoner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "common/status.h"

namespace tagbank {
namespace {

constexpr int kNone = -1;

// Why a label gained or lost.
struct Cause {
  // The label that implies it.
  int premise = kNone;
  // The label that excludes `excluded`, which is this label or one that it implies.
  int rival = kNone;
  int excluded = kNone;
};

// A group's two highest scores: one of them is any member's strongest rival.
class Leaders {
 public:
  struct Entry {
    int label = kNone;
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

std::vector<float> Reconcile(const RuleGraph& graph, absl::Span<const float> before,
                             std::vector<Cause>& causes) {
  std::vector<int> order(graph.size());
  std::iota(order.begin(), order.end(), 0);
  SortBestFirst(order, before);

  std::vector<float> scores(graph.size(), 0);
  std::vector<Leaders> leaders(graph.group_count());
  for (const int label : order) {
    float kept = before[label];
    for (const auto [group, member] : graph.memberships(label)) {
      const Leaders::Entry& rival = leaders[group].RivalOf(member);
      if (kept <= 1 - rival.score) continue;
      kept = 1 - rival.score;
      causes[label].rival = rival.label;
      causes[label].excluded = member;
    }
    for (const auto [group, member] : graph.memberships(label)) leaders[group].Raise(member, kept);
    for (const int conclusion : graph.implied(label)) {
      if (kept <= scores[conclusion]) continue;
      scores[conclusion] = kept;
      causes[conclusion].premise = label;
    }
  }
  return scores;
}

// Where the result differs from what a label's threshold says, that becomes the label's cause.
std::vector<bool> Accept(const RuleGraph& graph, absl::Span<const float> scores,
                         absl::Span<const float> thresholds, std::vector<Cause>& causes) {
  std::vector<int> candidates;
  for (int label = 0; label < graph.size(); ++label) {
    if (scores[label] >= thresholds[label]) candidates.push_back(label);
  }
  SortBestFirst(candidates, scores);

  std::vector<bool> accepted(graph.size(), false);
  std::vector<int> holders(graph.group_count(), kNone);
  for (const int label : candidates) {
    const auto places = graph.memberships(label);
    const auto* const taken = std::ranges::find_if(places, [&](RuleGraph::Membership place) {
      return holders[place.group] != kNone && holders[place.group] != place.member;
    });
    if (taken != places.end()) {
      causes[label].rival = holders[taken->group];
      causes[label].excluded = taken->member;
      continue;
    }
    for (const auto [group, member] : places) holders[group] = member;
    for (const int conclusion : graph.implied(label)) {
      if (!accepted[conclusion] && scores[conclusion] < thresholds[conclusion]) {
        causes[conclusion].premise = label;
      }
      accepted[conclusion] = true;
    }
  }
  return accepted;
}

std::string RuleText(const RuleGraph& graph, int label, const Cause& cause, bool gained) {
  if (gained) return absl::StrCat(graph.name(cause.premise), " implies ", graph.name(label));
  std::string text =
      absl::StrCat(graph.name(cause.rival), " excludes ", graph.name(cause.excluded));
  if (cause.excluded != label) absl::StrAppend(&text, ", which ", graph.name(label), " implies");
  return text;
}

absl::Status CheckInput(const RuleGraph& graph, absl::Span<const float> scores,
                        absl::Span<const float> thresholds) {
  if (std::ssize(scores) != graph.size() || std::ssize(thresholds) != graph.size()) {
    return Invalid("got ", scores.size(), " scores and ", thresholds.size(), " thresholds for ",
                   graph.size(), " labels");
  }
  for (int label = 0; label < graph.size(); ++label) {
    if (std::isnan(scores[label]) || scores[label] < 0 || scores[label] > 1) {
      return Invalid("the score of \"", graph.name(label), "\" is ", scores[label],
                     "; it must be in [0, 1]");
    }
    if (std::isnan(thresholds[label])) {
      return Invalid("the threshold of \"", graph.name(label), "\" is not a number");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Reasoning> Reason(const RuleGraph& graph, absl::Span<const float> scores,
                                 absl::Span<const float> thresholds) {
  RETURN_IF_ERROR(CheckInput(graph, scores, thresholds));
  std::vector<Cause> causes(graph.size());
  Reasoning result;
  result.scores = Reconcile(graph, scores, causes);
  result.accepted = Accept(graph, result.scores, thresholds, causes);

  using Effect = LabelChange::Effect;
  for (int label = 0; label < graph.size(); ++label) {
    const float rise = result.scores[label] - scores[label];
    const bool flipped = result.accepted[label] != (scores[label] >= thresholds[label]);
    if (!flipped && std::abs(rise) < kLeastTracedChange) continue;
    const bool gained = flipped ? result.accepted[label] : rise > 0;
    const Effect gain = flipped ? Effect::kAdded : Effect::kRaised;
    const Effect loss = flipped ? Effect::kRemoved : Effect::kLowered;
    result.changes.push_back({.label = label,
                              .effect = gained ? gain : loss,
                              .rule = RuleText(graph, label, causes[label], gained),
                              .score_before = scores[label]});
  }
  return result;
}

}  // namespace tagbank
