// The reasoner against a list of every labelling, on seeded random rules.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "absl/strings/str_split.h"
#include "common/truth.h"
#include "services/reasoner/consistency.h"
#include "services/reasoner/reasoner.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

float Uniform(std::mt19937& random, float low = 0, float high = 1) {
  return std::uniform_real_distribution(low, high)(random);
}

// Label i is named "i", and is bit i of a labelling.
unsigned Bit(int label) { return 1U << label; }
unsigned Bit(const std::string& name) { return Bit(std::stoi(name)); }

struct World {
  explicit World(int size) : size(size) {
    for (int label = 0; label < size; ++label) names.push_back(absl::StrCat(label));
  }

  // Hard implications follow one shuffled order, so that they form no cycle.
  static World Random(std::mt19937& random, bool soft) {
    World world(7);
    std::vector<std::string> order = world.names;
    std::ranges::shuffle(order, random);
    const auto softness = [&] {
      return Softness{.confidence = 0.8F, .weight = Uniform(random, 0, 3)};
    };
    for (int a = 0; a < world.size; ++a) {
      for (int b = 0; b < world.size; ++b) {
        if (a < b && random() % 6 == 0) world.rules.implies.push_back({order[a], order[b]});
        if (a != b && soft && random() % 12 == 0)
          world.rules.implies.push_back({order[a], order[b], 0, softness()});
      }
    }
    for (auto groups = random() % 4; groups > 0; --groups) {
      std::ranges::shuffle(order, random);
      world.rules.exclusive.push_back(
          {{order.begin(), order.begin() + 2 + static_cast<int>(random() % 3)}});
    }
    if (soft) world.rules.exclusive.push_back({{order.end() - 3, order.end()}, 0, softness()});
    world.List();
    return world;
  }

  void List() {
    penalties.assign(Bit(size), 0);
    const auto charge = [&](const std::optional<Softness>& soft, const auto& times_broken) {
      for (unsigned set = 0; set < Bit(size); ++set) {
        if (const int times = times_broken(set))
          penalties[set] += soft ? times * soft->weight : INFINITY;
      }
    };
    for (const Implication& rule : rules.implies) {
      const unsigned premise = Bit(rule.premise);
      const unsigned both = premise | Bit(rule.conclusion);
      charge(rule.soft, [&](unsigned set) { return (set & both) == premise ? 1 : 0; });
    }
    for (const Exclusion& rule : rules.exclusive) {
      unsigned members = 0;
      for (const std::string& name : rule.labels) members |= Bit(name);
      charge(rule.soft, [&](unsigned set) {
        return std::popcount(set & members) * (std::popcount(set & members) - 1) / 2;
      });
    }
  }

  bool Allows(unsigned present, unsigned absent = 0) const {
    for (unsigned set = 0; set < Bit(size); ++set) {
      if (penalties[set] != INFINITY && (set & present) == present && (set & absent) == 0)
        return true;
    }
    return false;
  }
  bool Implies(int a, int b) const { return !Allows(Bit(a), Bit(b)); }
  bool Excludes(int a, int b) const { return !Allows(Bit(a) | Bit(b)); }

  std::vector<float> Marginals(const std::vector<double>& potentials, unsigned present = 0,
                               unsigned absent = 0) const {
    std::vector<double> weights(size + 1);
    for (unsigned set = 0; set < Bit(size); ++set) {
      if ((set & present) != present || (set & absent) != 0) continue;
      double log_weight = -penalties[set];
      for (int label = 0; label < size; ++label)
        log_weight += (set & Bit(label)) != 0 ? potentials[label] : 0;
      const double weight = std::exp(log_weight);
      for (int label = 0; label <= size; ++label)
        weights[label] += ((set | Bit(size)) & Bit(label)) != 0 ? weight : 0;
    }
    std::vector<float> marginals(size);
    for (int label = 0; label < size; ++label)
      marginals[label] = static_cast<float>(weights[label] / weights[size]);
    return marginals;
  }

  absl::StatusOr<RuleGraph> Graph() const {
    return RuleGraph::Compile(rules, LabelIndex::Of(names).value());
  }

  int size;
  std::vector<std::string> names;
  Rules rules;
  // For each labelling; infinite for an illegal one.
  std::vector<double> penalties;
};

struct Picture {
  Picture(int size, std::mt19937& random, bool with_known) {
    for (int label = 0; label < size; ++label) {
      // Tenths, so that ties and certainties are common.
      scores.push_back(static_cast<float>(random() % 11) / 10);
      thresholds.push_back(static_cast<float>(random() % 11) / 10);
      known.push_back(with_known && random() % 5 == 0 ? static_cast<int8_t>(random() % 2)
                                                      : kUnknown);
      if (known[label] != kUnknown) (known[label] == kPresent ? present : absent) |= Bit(label);
    }
  }

  std::vector<float> scores;
  std::vector<float> thresholds;
  std::vector<int8_t> known;
  unsigned present = 0;
  unsigned absent = 0;
};

// Scores could be probabilities. The accepted set is legal, holds nothing without a reason, and
// lacks nothing that it could hold.
void CheckConsistent(const World& world, const Picture& picture, const Reasoning& result) {
  unsigned set = 0;
  for (int a = 0; a < world.size; ++a) set |= result.accepted[a] ? Bit(a) : 0;
  EXPECT_TRUE(world.Allows(set | picture.present, ~set | picture.absent));
  for (int a = 0; a < world.size; ++a) {
    bool supported = false;
    bool beaten = !world.Allows(Bit(a) | picture.present, picture.absent);
    for (int b = 0; b < world.size; ++b) {
      const float limit = world.Implies(b, a) ? result.scores[a]
                                              : (world.Excludes(a, b) ? 1 - result.scores[a] : 1);
      EXPECT_LE(result.scores[b], limit + 1e-6);
      if (!result.accepted[b]) continue;
      supported |= result.scores[b] >= picture.thresholds[b] && world.Implies(b, a);
      beaten |= result.scores[b] >= result.scores[a] && world.Excludes(a, b);
    }
    EXPECT_EQ(result.accepted[a], supported);
    EXPECT_TRUE(result.accepted[a] || beaten || result.scores[a] < picture.thresholds[a]);
  }
}

// Every change is traced, to a rule that is true and that concerns the label.
void CheckTrace(const World& world, const Picture& picture, const Reasoning& result) {
  for (int a = 0; a < world.size; ++a) {
    const auto change = std::ranges::find(result.changes, a, &LabelChange::label);
    const bool flipped = result.accepted[a] != (picture.scores[a] >= picture.thresholds[a]);
    ASSERT_EQ(change != result.changes.end(),
              flipped || std::abs(result.scores[a] - picture.scores[a]) >= 0.005F);
    if (change == result.changes.end() || picture.known[a] != kUnknown) continue;
    EXPECT_EQ(change->score_before, picture.scores[a]);
    const std::vector<std::string> words = absl::StrSplit(change->rule, ' ');
    EXPECT_THAT(words, testing::Contains(world.names[a]));
    EXPECT_TRUE(words[1] != "implies" || world.Implies(std::stoi(words[0]), std::stoi(words[2])))
        << change->rule;
    EXPECT_TRUE(words[1] != "excludes" || world.Excludes(std::stoi(words[0]), std::stoi(words[2])))
        << change->rule;
  }
}

TEST(BruteForce, AnswersAreLegalTracedAndFreeOfRuleOrder) {
  std::mt19937 random(1);
  int answered = 0;
  for (int trial = 0; trial < 700 && !HasFailure(); ++trial) {
    World world = World::Random(random, trial % 2 == 0);
    SCOPED_TRACE(FormatRules(world.rules));
    bool possible = true;
    for (int label = 0; label < world.size; ++label) possible &= world.Allows(Bit(label));
    ASSERT_EQ(world.Graph().ok(), possible);
    if (!possible) continue;
    const Reasoner reasoner(*world.Graph());
    std::ranges::shuffle(world.rules.implies, random);
    std::ranges::shuffle(world.rules.exclusive, random);
    for (Exclusion& group : world.rules.exclusive) std::ranges::shuffle(group.labels, random);
    const Reasoner shuffled(*world.Graph());

    for (int round = 0; round < 4; ++round) {
      const Picture picture(world.size, random, round % 2 == 0);
      const auto result = reasoner.Reason({picture.scores, picture.thresholds, picture.known});
      ASSERT_EQ(result.ok(), world.Allows(picture.present, picture.absent));
      if (!result.ok()) continue;
      ++answered;
      CheckConsistent(world, picture, *result);
      CheckTrace(world, picture, *result);
      EXPECT_EQ(CountContradictions(reasoner.graph(), result->accepted), 0);
      for (const auto& [name, mode] : ReasoningModeNames()) {
        const Question question = {picture.scores, picture.thresholds, picture.known, mode};
        EXPECT_TRUE(*shuffled.Reason(question) == *reasoner.Reason(question)) << name;
      }
    }
  }
  EXPECT_GT(answered, 800);
}

TEST(BruteForce, ContradictionsAreCountedExactlyForIllegalSets) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 50; ++trial) {
    const World world = World::Random(random, true);
    const absl::StatusOr<RuleGraph> graph = world.Graph();
    for (unsigned set = 0; graph.ok() && set < Bit(world.size); ++set) {
      std::vector<bool> accepted(world.size);
      for (int label = 0; label < world.size; ++label) accepted[label] = (set & Bit(label)) != 0;
      ASSERT_EQ(CountContradictions(*graph, accepted) > 0, world.penalties[set] == INFINITY);
    }
  }
}

TEST(BruteForce, RefittedScoresAreTheMarginals) {
  std::mt19937 random(3);
  int compared = 0;
  for (int trial = 0; trial < 600 && !HasFailure(); ++trial) {
    World world = World::Random(random, true);
    Picture picture(world.size, random, true);
    if (!world.Graph().ok() || !world.Allows(picture.present, picture.absent)) continue;
    for (const std::string& name : world.names) {
      world.rules.refits.push_back({name, Uniform(random, 0, 2), Uniform(random, -2, 2)});
    }
    const Reasoner reasoner(*world.Graph());
    std::vector<double> potentials;
    for (int label = 0; label < world.size; ++label) {
      const double score = picture.scores[label] = Uniform(random, 0.001F, 0.999F);
      const auto refit = reasoner.graph().refit(label).value_or(RuleGraph::Refit{1, 0});
      potentials.push_back((refit.scale * std::log(score / (1 - score))) + refit.bias);
    }
    EXPECT_THAT(
        reasoner.Reason({picture.scores, picture.thresholds, picture.known})->scores,
        Pointwise(FloatNear(1e-5F), world.Marginals(potentials, picture.present, picture.absent)))
        << FormatRules(world.rules);
    ++compared;
  }
  EXPECT_GT(compared, 150);
}

// Scores that are the marginals of a legal distribution are calibrated. They must come back, and
// what is known must condition that distribution.
TEST(BruteForce, CalibratedScoresSurviveATreeOfRules) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    World world(8);
    for (int next = 1; next < world.size;) {
      const std::string& old = world.names[random() % next];
      const std::string& added = world.names[next++];
      const auto kind = random() % 4;
      if (kind == 0) world.rules.exclusive.push_back({{old, added}});
      if (kind == 1) world.rules.implies.push_back({old, added});
      if (kind >= 2) world.rules.implies.push_back({added, old});
      if (kind != 3 || next == world.size) continue;
      world.rules.implies.push_back({world.names[next], old});
      world.rules.exclusive.push_back({{added, world.names[next++]}});
    }
    world.List();
    std::vector<double> potentials(world.size);
    for (double& potential : potentials) potential = Uniform(random, -1, 0.5F);
    const std::vector<float> scores = world.Marginals(potentials);
    const Reasoner reasoner(*world.Graph());
    EXPECT_THAT(reasoner.Reason({scores, scores})->scores, Pointwise(FloatNear(0.01F), scores));
    std::vector<int8_t> known(world.size, kUnknown);
    known[0] = kPresent;
    EXPECT_THAT(reasoner.Reason({scores, scores, known})->scores,
                Pointwise(FloatNear(0.02F), world.Marginals(potentials, Bit(0))));
  }
}

// With a rule between each two of 17 labels, some have to go: the least confident, weakest ones.
TEST(BruteForce, PastTheLimitScoresStayCloseAndLegal) {
  std::mt19937 random(5);
  World world(17);
  world.rules.implies.push_back({"0", "1"});
  world.rules.exclusive.push_back({{"1", "2"}});
  for (int a = 0; a < world.size; ++a) {
    for (int b = 0; b < a; ++b) {
      const float confidence = Uniform(random, 0.01F, 0.5F);
      const Softness soft = {.confidence = confidence, .weight = confidence};
      world.rules.implies.push_back(
          {world.names[(a + b) % 2 == 0 ? a : b], world.names[(a + b) % 2 == 0 ? b : a], 0, soft});
    }
    world.rules.refits.push_back({world.names[a], 1, 0});
  }
  world.List();
  const Reasoner reasoner(*world.Graph());
  ASSERT_FALSE(reasoner.exact());
  const Picture picture(world.size, random, false);
  std::vector<double> potentials(world.size);
  std::ranges::transform(picture.scores, potentials.begin(), Logit);
  ASSERT_OK_AND_ASSIGN(const Reasoning result,
                       reasoner.Reason({picture.scores, picture.thresholds}));
  EXPECT_THAT(result.scores, Pointwise(FloatNear(0.05F), world.Marginals(potentials)));
  EXPECT_EQ(CountContradictions(reasoner.graph(), result.accepted), 0);
}

TEST(BruteForce, HardRulesPastTheLimitStillHold) {
  std::mt19937 random(6);
  World world(120);
  for (int rule = 0; rule < 500; ++rule) {
    const std::string& child = world.names[random() % 60];
    world.rules.implies.push_back({child, world.names[60 + (random() % 60)]});
    if (rule % 5 == 0)
      world.rules.exclusive.push_back(
          {{child, world.names[(std::stoi(child) + 1 + (random() % 59)) % 60]}});
  }
  const Reasoner reasoner(*world.Graph());
  ASSERT_FALSE(reasoner.exact());
  for (int trial = 0; trial < 20; ++trial) {
    const Picture picture(world.size, random, false);
    ASSERT_OK_AND_ASSIGN(const Reasoning result,
                         reasoner.Reason({picture.scores, picture.thresholds}));
    EXPECT_EQ(CountContradictions(reasoner.graph(), result.accepted), 0);
    for (const Implication& rule : world.rules.implies) {
      EXPECT_LE(result.scores[std::stoi(rule.premise)], result.scores[std::stoi(rule.conclusion)]);
    }
  }
}

}  // namespace
}  // namespace tagbank
