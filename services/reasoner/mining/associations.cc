#include "services/reasoner/mining/associations.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "common/pick.h"

namespace tagbank {
namespace {

constexpr double kLevel = 0.01;

using Bits = std::vector<uint64_t>;

// One label's answers, a bit for each image.
struct Column {
  int label;
  Bits present;
  Bits known;
};

std::vector<Column> CommonColumns(const Truth& truth) {
  const Bits none((truth.rows() + 63) / 64);
  std::vector<Column> columns;
  for (int label = 0; label < truth.cols(); ++label) {
    if (CountOf(truth, label, kPresent) < kLeastSupport) continue;
    Column column = {.label = label, .present = none, .known = none};
    for (int image = 0; image < truth.rows(); ++image) {
      const uint64_t bit = uint64_t{1} << (image % 64);
      if (truth(image, label) == kPresent) column.present[image / 64] |= bit;
      if (truth(image, label) != kUnknown) column.known[image / 64] |= bit;
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

int CountBoth(const Bits& a, const Bits& b) {
  int count = 0;
  for (size_t i = 0; i < a.size(); ++i) count += std::popcount(a[i] & b[i]);
  return count;
}

// Of the images where two labels are known, those with the first, the second, and both.
struct Table {
  int images;
  int first;
  int second;
  int both;

  double Expected() const { return static_cast<double>(first) * second / images; }
};

class ExactTest {
 public:
  explicit ExactTest(Eigen::Index images) : log_factorials_(images + 1) {
    for (int i = 1; i <= images; ++i) log_factorials_[i] = log_factorials_[i - 1] + std::log(i);
  }

  // The log of the chance that independent labels overlap this far from the expected, on this side.
  double LogTail(const Table& table) const {
    const auto log_chance = [&](int both) {
      return LogChoose(table.first, both) +
             LogChoose(table.images - table.first, table.second - both) -
             LogChoose(table.images, table.second);
    };
    const int least = std::max(0, table.first + table.second - table.images);
    const int most = std::min(table.first, table.second);
    const int step = table.both > table.Expected() ? 1 : -1;
    const double start = log_chance(table.both);
    double sum = 0;
    for (int both = table.both; both >= least && both <= most; both += step) {
      const double term = std::exp(log_chance(both) - start);
      sum += term;
      if (term < 1e-9) break;
    }
    return start + std::log(sum);
  }

 private:
  double LogChoose(int n, int k) const {
    return log_factorials_[n] - log_factorials_[k] - log_factorials_[n - k];
  }

  std::vector<double> log_factorials_;
};

Softness Share(int holding, int support) {
  return {.confidence = static_cast<float>(holding) / static_cast<float>(support),
          .support = support};
}

// The rules that the table would bear out if it were no accident.
std::vector<MinedRule> RulesFor(int first, int second, const Table& table,
                                const MiningOptions& options) {
  if (std::min(table.first, table.second) < kLeastSupport) return {};
  if (table.both <= options.most_overlap * table.Expected()) {
    const int either = table.first + table.second - table.both;
    return {
        {.exclusive = true, .labels = {first, second}, .soft = Share(either - table.both, either)}};
  }
  if (table.both <= table.Expected()) return {};
  std::vector<MinedRule> rules = {
      {.labels = {first, second}, .soft = Share(table.both, table.first)},
      {.labels = {second, first}, .soft = Share(table.both, table.second)}};
  if (table.second < table.first) std::swap(rules[0], rules[1]);
  if (!options.both_ways) rules.pop_back();
  std::erase_if(rules, [&](const MinedRule& rule) {
    return table.both < options.least_confidence * rule.soft.support;
  });
  return rules;
}

Softness GroupShare(const std::vector<int>& members, const Truth& truth) {
  const Eigen::ArrayX<Eigen::Index> counts =
      (truth(Eigen::placeholders::all, members).array() == kPresent).rowwise().count();
  return Share(static_cast<int>((counts == 1).count()), static_cast<int>((counts > 0).count()));
}

}  // namespace

std::vector<MinedRule> MinePairs(const Truth& truth, const MiningOptions& options) {
  const std::vector<Column> columns = CommonColumns(truth);
  const ExactTest test(truth.rows());
  // Each pair has two tails.
  const auto count = static_cast<double>(columns.size());
  const double limit = std::log(kLevel / std::max(1.0, count * (count - 1)));
  std::multimap<double, MinedRule> found;
  for (size_t second = 1; second < columns.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      const Column& a = columns[first];
      const Column& b = columns[second];
      const Table table = {.images = CountBoth(a.known, b.known),
                           .first = CountBoth(a.present, b.known),
                           .second = CountBoth(a.known, b.present),
                           .both = CountBoth(a.present, b.present)};
      for (MinedRule& rule : RulesFor(a.label, b.label, table, options)) {
        const double tail = test.LogTail(table);
        if (tail <= limit) found.emplace(tail, std::move(rule));
        if (std::ssize(found) > options.most_rules) found.erase(std::prev(found.end()));
      }
    }
  }
  std::vector<MinedRule> rules;
  rules.reserve(found.size());
  for (auto& [tail, rule] : found) rules.push_back(std::move(rule));
  return rules;
}

std::vector<MinedRule> FormGroups(const std::vector<MinedRule>& pairs, const Truth& truth) {
  std::map<int, std::set<int>> rivals;
  for (const MinedRule& pair : pairs) {
    if (!pair.exclusive) continue;
    rivals[pair.labels[0]].insert(pair.labels[1]);
    rivals[pair.labels[1]].insert(pair.labels[0]);
  }
  std::vector<MinedRule> rules;
  for (MinedRule rule : pairs) {
    std::vector<int>& members = rule.labels;
    if (rule.exclusive) {
      if (!rivals[members[0]].contains(members[1])) continue;
      for (const int label : rivals[members[0]]) {
        const auto excludes = [&](int member) { return rivals[member].contains(label); };
        if (std::ssize(members) < Softness::kMaxGroup && std::ranges::all_of(members, excludes)) {
          members.push_back(label);
        }
      }
      for (const int member : members) {
        for (const int other : members) rivals[member].erase(other);
      }
      std::ranges::sort(members);
      if (members.size() > 2) rule.soft = GroupShare(members, truth);
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

void AddRules(const std::vector<MinedRule>& mined, const std::vector<std::string>& names,
              Rules& rules) {
  for (const MinedRule& rule : mined) {
    const std::vector<std::string> labels = Pick(names, rule.labels);
    if (rule.exclusive) {
      rules.exclusive.push_back({.labels = labels, .soft = rule.soft});
    } else {
      rules.implies.push_back({.premise = labels[0], .conclusion = labels[1], .soft = rule.soft});
    }
  }
}

}  // namespace tagbank
