#include "services/reasoner/mining/reliability.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "common/pick.h"
#include "services/reasoner/disjoint_sets.h"
#include "services/reasoner/mining/given_rules.h"
#include "services/reasoner/reasoner.h"

namespace tagbank {
namespace {

// With fewer images, a held-out gain says too little.
constexpr int kLeastImages = 50;
// The largest connected set that is fitted, and the states that its elimination may take.
constexpr int kMostLabels = 48;
constexpr int kStatesPerLabel = 16;
constexpr int kRounds = 6;
// A label is worse if its loss rises by this many standard errors.
constexpr double kHarm = 1.5;
// A rule alone, and a whole set, must gain this many.
constexpr double kRuleGain = 0.5;
constexpr double kSetGain = 1;
// In nats over all images: anything less is rounding.
constexpr double kLeastChange = 0.5;
constexpr float kLeastWeight = 0.05F;

using Pair = std::pair<int, int>;

// How the log loss changes from one set of scores to another.
class Comparison {
 public:
  Comparison(const Matrix& before, const Matrix& after, const Evidence& evidence)
      : gains_(evidence.counts.asDiagonal() *
               (Losses(before, evidence.truth) - Losses(after, evidence.truth))) {}

  double gain() const { return gains_.sum(); }
  bool Gains(double errors) const {
    return gain() > std::max(kLeastChange, errors * gains_.rowwise().sum().norm());
  }
  bool Harms(int label) const {
    return -gains_.col(label).sum() > std::max(kLeastChange, kHarm * gains_.col(label).norm());
  }

 private:
  static Matrix Losses(const Matrix& scores, const Truth& truth) {
    const auto chances = (truth.array() == kPresent).select(scores.array(), 1 - scores.array());
    return (truth.array() == kUnknown).select(0, -chances.max(1e-6F).log());
  }

  // For each image and label.
  Matrix gains_;
};

// Pairs of labels that stand in one given rule. A group too large to be fitted is only chained.
std::vector<Pair> TiesOf(const RuleGraph& graph) {
  std::vector<Pair> ties;
  for (const std::vector<int>& members : graph.groups()) {
    for (int second = 1; second < std::ssize(members); ++second) {
      for (int first = second > kMostLabels ? second - 1 : 0; first < second; ++first) {
        ties.emplace_back(members[first], members[second]);
      }
    }
  }
  for (int label = 0; label < graph.size(); ++label) {
    for (const int conclusion : graph.conclusions(label)) ties.emplace_back(label, conclusion);
  }
  for (const RuleGraph::SoftRule& rule : graph.soft()) {
    rule.ForEachPair([&](int first, int second) { ties.emplace_back(first, second); });
  }
  return ties;
}

// The rule's held-out gain on its two labels, or 0 if it fails.
double GainAlone(const MinedRule& pair, const Evidence& evidence) {
  const std::vector<std::string> names = {"first", "second"};
  Rules rules;
  AddRules({{.exclusive = pair.exclusive, .labels = {0, 1}}}, names, rules);
  const RuleGraph graph = *RuleGraph::Compile(rules, *LabelIndex::Of(names));
  const Evidence sample = SampleOf(evidence, pair.labels);
  const Comparison change(FitThroughRules(graph, {false}, sample).held_out,
                          FitThroughRules(graph, {true}, sample).held_out, sample);
  return change.Gains(kRuleGain) && !change.Harms(0) && !change.Harms(1) ? change.gain() : 0;
}

// Labels that rules connect, ascending, and the mined pairs among those rules, best first.
struct Component {
  std::vector<int> labels;
  std::vector<MinedRule> pairs;
};

class Checker {
 public:
  Checker(const RuleGraph& given, const Evidence& evidence)
      : given_(given), evidence_(evidence), ties_(TiesOf(given)), families_(given.size()) {
    for (const auto& [first, second] : ties_) families_.Join({first, second});
    for (int label = 0; label < given.size(); ++label) family_.push_back(families_.Find(label));
  }

  // Takes each pair in turn if its component stays small, and cheap to infer exactly.
  std::vector<MinedRule> Admit(const std::vector<MinedRule>& pairs) const {
    std::vector<MinedRule> admitted;
    DisjointSets sets = families_;
    std::vector<Pair> ties = ties_;
    for (const MinedRule& pair : pairs) {
      DisjointSets joined = sets;
      joined.Join(pair.labels);
      const int root = joined.Find(pair.labels[0]);
      std::vector<Factor> factors = {{.variables = pair.labels}};
      std::set<int> labels(pair.labels.begin(), pair.labels.end());
      for (const auto& [first, second] : ties) {
        if (joined.Find(first) != root) continue;
        factors.push_back({.variables = {first, second}});
        labels.insert({first, second});
      }
      const int64_t size = std::ssize(labels);
      if (size > kMostLabels || !PlanElimination(factors, kStatesPerLabel * size)) continue;
      sets = std::move(joined);
      ties.emplace_back(pair.labels[0], pair.labels[1]);
      admitted.push_back(pair);
    }
    return admitted;
  }

  // The components of `all` that can be fitted.
  std::vector<Component> Split(const Component& all) const {
    DisjointSets sets = families_;
    for (const MinedRule& pair : all.pairs) sets.Join(pair.labels);
    std::map<int, Component> parts;
    for (const int label : all.labels) parts[sets.Find(label)].labels.push_back(label);
    for (const MinedRule& pair : all.pairs) parts[sets.Find(pair.labels[0])].pairs.push_back(pair);
    std::vector<Component> components;
    for (auto& [root, part] : parts) {
      const int64_t size = std::ssize(part.labels);
      if (size > 1 && size <= kMostLabels) components.push_back(std::move(part));
    }
    return components;
  }

  // The component's fitted rules if they pass. If not, removes some of its pairs, or all of its
  // labels if there is nothing left to try.
  std::optional<Rules> Try(Component& component, int round) const {
    std::vector<std::string> names(given_.size());
    std::vector<std::string> own_names;
    own_names.reserve(component.labels.size());
    for (const int label : component.labels) {
      own_names.push_back(names[label] = given_.name(label));
    }
    const LabelIndex index = *LabelIndex::Of(own_names);
    Rules rules = ProjectRules(given_, names);
    const RuleGraph before = *RuleGraph::Compile(rules, index);
    std::vector<MinedRule> mined = FormGroups(component.pairs, evidence_.truth);
    for (MinedRule& rule : mined) {
      for (int& label : rule.labels) label = *index.Require(names[label]);
    }
    AddRules(mined, own_names, rules);
    const RuleGraph graph = *RuleGraph::Compile(rules, index);
    if (!JointModel(graph).exact()) {
      component = {};
      return std::nullopt;
    }

    std::vector<bool> free(graph.soft().size());
    for (const MinedRule& rule : mined) free[PlaceOf(rule, graph)] = true;
    const Evidence sample = SampleOf(evidence_, component.labels);
    const JointFit fit = FitThroughRules(graph, free, sample);
    const Comparison change(ReasonAll(before, ReasoningMode::kJoint, sample.scores), fit.held_out,
                            sample);
    std::set<int> harmed;
    for (int label = 0; label < graph.size(); ++label) {
      if (change.Harms(label)) harmed.insert(family_[component.labels[label]]);
    }
    if (!harmed.empty() || !change.Gains(kSetGain)) {
      Retreat(harmed, round, component);
      return std::nullopt;
    }

    for (MinedRule& rule : mined) rule.soft.weight = fit.weights[PlaceOf(rule, graph)];
    return Written(std::move(mined), fit, before, own_names);
  }

 private:
  static size_t PlaceOf(const MinedRule& rule, const RuleGraph& graph) {
    const auto same = [&](const RuleGraph::SoftRule& other) {
      return other.exclusive == rule.exclusive && other.labels == rule.labels;
    };
    return std::ranges::find_if(graph.soft(), same) - graph.soft().begin();
  }

  // Leaves out the rules that the others have made idle, and the refits of labels then in no rule.
  static Rules Written(std::vector<MinedRule> mined, const JointFit& fit, const RuleGraph& given,
                       const std::vector<std::string>& names) {
    std::erase_if(mined, [](const MinedRule& rule) { return rule.soft.weight < kLeastWeight; });
    Rules rules;
    AddRules(mined, names, rules);
    std::set<int> labels;
    for (const auto& [first, second] : TiesOf(given)) labels.insert({first, second});
    for (const MinedRule& rule : mined) labels.insert(rule.labels.begin(), rule.labels.end());
    for (const int label : labels) {
      rules.refits.push_back({.label = names[label],
                              .scale = fit.refits[label].scale,
                              .bias = fit.refits[label].bias});
    }
    return rules;
  }

  // Drops the weaker half of the pairs around each `harmed` family, or late in the day all of them.
  // If none is harmed, it is the weaker half of all pairs.
  void Retreat(const std::set<int>& harmed, int round, Component& component) const {
    std::vector<MinedRule>& pairs = component.pairs;
    if (pairs.empty()) component.labels.clear();
    if (harmed.empty()) pairs.resize(pairs.size() / 2);
    for (const int family : harmed) {
      const auto touches = [&](const MinedRule& pair) {
        return family_[pair.labels[0]] == family || family_[pair.labels[1]] == family;
      };
      int64_t spared = round < kRounds / 2 ? std::ranges::count_if(pairs, touches) / 2 : 0;
      std::vector<MinedRule> kept;
      for (const MinedRule& pair : pairs) {
        if (!touches(pair) || spared-- > 0) kept.push_back(pair);
      }
      pairs = std::move(kept);
    }
  }

  const RuleGraph& given_;
  const Evidence& evidence_;
  std::vector<Pair> ties_;
  // The labels that given rules connect, and the root of each label's set.
  DisjointSets families_;
  std::vector<int> family_;
};

std::vector<MinedRule> HelpfulAlone(const std::vector<MinedRule>& pairs, const Evidence& evidence,
                                    WorkerPool& pool) {
  std::vector<double> gains(pairs.size());
  pool.ParallelFor(static_cast<int>(pairs.size()),
                   [&](int i) { gains[i] = GainAlone(pairs[i], evidence); });
  std::vector<int> order;
  for (int i = 0; i < std::ssize(pairs); ++i) {
    if (gains[i] > 0) order.push_back(i);
  }
  std::ranges::stable_sort(order, std::greater(), [&](int i) { return gains[i]; });
  return Pick(pairs, order);
}

void Append(const Rules& rules, Reliable& reliable) {
  reliable.pairs += static_cast<int>(rules.implies.size());
  for (const Exclusion& group : rules.exclusive) {
    reliable.pairs += static_cast<int>(group.labels.size() * (group.labels.size() - 1) / 2);
  }
  reliable.rules = MergeRules(std::move(reliable.rules), rules);
}

}  // namespace

void DropGiven(const RuleGraph& given, std::vector<MinedRule>& pairs) {
  std::set<Pair> soft;
  for (const RuleGraph::SoftRule& rule : given.soft()) {
    rule.ForEachPair([&](int first, int second) { soft.insert(std::minmax(first, second)); });
  }
  std::erase_if(pairs, [&](const MinedRule& pair) {
    const int first = pair.labels[0];
    const int second = pair.labels[1];
    for (const RuleGraph::Membership& one : given.memberships(first)) {
      for (const RuleGraph::Membership& other : given.memberships(second)) {
        if (one.group == other.group && one.member != other.member) return true;
      }
    }
    return std::ranges::binary_search(given.implied(first), second) ||
           std::ranges::binary_search(given.implied(second), first) ||
           soft.contains(std::minmax(first, second));
  });
}

Reliable KeepReliable(const RuleGraph& given, const std::vector<MinedRule>& pairs,
                      const Evidence& evidence, WorkerPool& pool) {
  Reliable reliable;
  if (evidence.truth.rows() < kLeastImages) return reliable;
  const Checker checker(given, evidence);
  Component all = {.labels = std::vector<int>(given.size()),
                   .pairs = checker.Admit(HelpfulAlone(pairs, evidence, pool))};
  std::iota(all.labels.begin(), all.labels.end(), 0);
  std::vector<Component> open = checker.Split(all);
  for (int round = 0; round < kRounds && !open.empty(); ++round) {
    std::vector<std::optional<Rules>> passed(open.size());
    pool.ParallelFor(static_cast<int>(open.size()),
                     [&](int i) { passed[i] = checker.Try(open[i], round); });
    std::vector<Component> again;
    for (size_t i = 0; i < open.size(); ++i) {
      if (const std::optional<Rules>& rules = passed[i]) {
        Append(*rules, reliable);
      } else {
        std::ranges::move(checker.Split(open[i]), std::back_inserter(again));
      }
    }
    open = std::move(again);
  }
  return reliable;
}

Matrix ReasonAll(const RuleGraph& graph, ReasoningMode mode, const Matrix& scores) {
  const Reasoner reasoner(graph);
  const std::vector<float> thresholds(graph.size(), 1);
  Matrix after(scores.rows(), scores.cols());
  for (int image = 0; image < scores.rows(); ++image) {
    after.row(image) = AsVector(
        reasoner.Reason({.scores = RowOf(scores, image), .thresholds = thresholds, .mode = mode})
            ->scores);
  }
  return after;
}

}  // namespace tagbank
