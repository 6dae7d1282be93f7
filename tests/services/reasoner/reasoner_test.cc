#include "services/reasoner/reasoner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "common/model_folder.h"
#include "common/rpc.h"
#include "services/reasoner/service.h"
#include "tests/support/models.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::FloatNear;
using ::testing::IsEmpty;
using ::testing::Pointwise;
using Effect = LabelChange::Effect;

absl::StatusOr<RuleGraph> Compile(std::string_view yaml, const std::vector<std::string>& names) {
  ASSIGN_OR_RETURN(const Rules rules, ParseRules(yaml));
  return RuleGraph::Compile(rules, LabelIndex::Of(names).value());
}

Reasoning Apply(std::string_view yaml, const std::vector<std::string>& names,
                const std::vector<float>& scores, std::vector<float> thresholds = {}) {
  thresholds.resize(scores.size(), 0.5F);
  return Reason(Compile(yaml, names).value(), scores, thresholds).value();
}

auto Near(const std::vector<float>& scores) { return Pointwise(FloatNear(1e-6), scores); }

TEST(RuleGraph, RefusesRulesThatCannotHoldWithTheLine) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"implies:\n- {if: dgo, then: pet}", R"(line 2: unknown label "dgo"; did you mean "dog"?)"},
      {"exclusive:\n- [dog, cat]\n- [dog, fish]", R"(line 3: unknown label "fish")"},
      {"exclusive:\n- [dog, cat, Dog]", R"(line 2: "dog" is in this group twice)"},
      {"implies:\n- {if: dog, then: dog}",
       R"(line 2: the rules form a cycle: "dog" implies "dog")"},
      {"implies:\n- {if: pet, then: cat}\n- {if: cat, then: pet}\n- {if: dog, then: pet}",
       R"(line 3: the rules form a cycle: "pet" implies "cat" implies "pet")"},
      {"implies:\n- {if: dog, then: pet}\nexclusive:\n- [dog, pet]",
       R"(line 4: "dog" could never be true: it both implies and excludes "pet")"},
      {"exclusive:\n- [dog, cat]\nimplies:\n- {if: pet, then: [dog, cat]}",
       R"(line 2: "pet" could never be true: it implies "dog" and "cat", which exclude)"},
  };
  for (const auto& [yaml, message] : cases) {
    EXPECT_THAT(Compile(yaml, {"dog", "cat", "pet"}), IsInvalid(message));
  }
}

TEST(RuleGraph, RefusesAChainPastTheLimit) {
  std::vector<std::string> names = {"0"};
  Rules rules;
  for (int i = 1; i < 20'000; ++i) {
    names.push_back(absl::StrCat(i));
    rules.implies.push_back({names[i - 1], names[i]});
  }
  EXPECT_THAT(RuleGraph::Compile(rules, LabelIndex::Of(names).value()), IsInvalid("consequences"));
}

TEST(Reason, RaisesConclusionsThroughAChain) {
  const Reasoning result = Apply("implies: [{if: dog, then: animal}, {if: puppy, then: dog}]",
                                 {"animal", "dog", "puppy"}, {0.1F, 0.6F, 0.9F});
  EXPECT_THAT(result.scores, Near({0.9F, 0.9F, 0.9F}));
  EXPECT_THAT(result.changes,
              ElementsAre(FieldsAre(0, Effect::kAdded, "puppy implies animal", 0.1F),
                          FieldsAre(1, Effect::kRaised, "puppy implies dog", 0.6F)));
}

TEST(Reason, LowersALoserWithItsPremisesAndWhatTheyAloneRaised) {
  const Reasoning result =
      Apply("exclusive: [[day, night]]\nimplies: [{if: stars, then: [night, sky]}]",
            {"day", "night", "stars", "sky"}, {0.9F, 0.3F, 0.8F, 0.2F});
  EXPECT_THAT(result.scores, Near({0.9F, 0.1F, 0.1F, 0.2F}));
  EXPECT_THAT(
      result.changes,
      ElementsAre(FieldsAre(1, Effect::kLowered, "day excludes night", 0.3F),
                  FieldsAre(2, Effect::kRemoved, "day excludes night, which stars implies", 0.8F)));
}

TEST(Reason, AConfidentPremiseWinsTheGroupForItsConclusion) {
  const Reasoning result = Apply("exclusive: [[day, night]]\nimplies: [{if: stars, then: night}]",
                                 {"day", "night", "stars"}, {0.7F, 0.1F, 0.8F});
  EXPECT_THAT(result.scores, Near({0.2F, 0.8F, 0.8F}));
}

TEST(Reason, ALoserNoLongerHoldsOthersDown) {
  EXPECT_THAT(Apply("exclusive: [[a, b], [b, c]]", {"a", "b", "c"}, {0.9F, 0.8F, 0.7F}).scores,
              Near({0.9F, 0.1F, 0.7F}));
}

TEST(Reason, ThresholdsCannotBreakARule) {
  const Reasoning result = Apply("exclusive: [[a, b]]\nimplies: [{if: a, then: c}]",
                                 {"a", "b", "c"}, {0.4F, 0.3F, 0.6F}, {0.2F, 0.2F, 0.9F});
  EXPECT_THAT(result.scores, ElementsAre(0.4F, 0.3F, 0.6F));
  EXPECT_THAT(result.changes, ElementsAre(FieldsAre(1, Effect::kRemoved, "a excludes b", 0.3F),
                                          FieldsAre(2, Effect::kAdded, "a implies c", 0.6F)));
}

TEST(Reason, TracesATinyChangeOnlyIfItFlipsALabel) {
  constexpr std::string_view kRules = "implies: [{if: a, then: b}]";
  EXPECT_THAT(Apply(kRules, {"a", "b"}, {0.301F, 0.3F}).changes, IsEmpty());
  EXPECT_EQ(Apply(kRules, {"a", "b"}, {0.5F, 0.499F}).changes.size(), 1);
}

// A rule set small enough to judge by listing every labelling. Label i is named "i".
struct World {
  static constexpr int kLabels = 7;

  explicit World(std::mt19937& random) {
    for (int label = 0; label < kLabels; ++label) names.push_back(absl::StrCat(label));
    // Implications follow one shuffled order, so that they form no cycle.
    std::vector<std::string> order = names;
    std::ranges::shuffle(order, random);
    for (int a = 0; a < kLabels; ++a) {
      for (int b = a + 1; b < kLabels; ++b) {
        if (random() % 6 == 0) rules.implies.push_back({order[a], order[b]});
      }
    }
    for (auto groups = random() % 4; groups > 0; --groups) {
      std::ranges::shuffle(order, random);
      rules.exclusive.push_back({{order.begin(), order.begin() + (random() % 2 == 0 ? 2 : 3)}});
    }
    for (unsigned set = 0; set < 1U << kLabels; ++set) {
      const auto has = [&](const std::string& name) { return (set & Bit(std::stoi(name))) != 0; };
      bool holds = true;
      for (const auto& rule : rules.implies) holds &= !has(rule.premise) || has(rule.conclusion);
      for (const auto& rule : rules.exclusive) holds &= std::ranges::count_if(rule.labels, has) < 2;
      if (holds) legal.push_back(set);
    }
  }

  static unsigned Bit(int label) { return 1U << label; }

  bool Allows(unsigned present, unsigned absent = 0) const {
    return std::ranges::any_of(
        legal, [&](unsigned set) { return (set & present) == present && (set & absent) == 0; });
  }
  bool Implies(int a, int b) const { return !Allows(Bit(a), Bit(b)); }
  bool Excludes(int a, int b) const { return !Allows(Bit(a) | Bit(b)); }

  absl::StatusOr<RuleGraph> Graph() const {
    return RuleGraph::Compile(rules, LabelIndex::Of(names).value());
  }

  std::vector<std::string> names;
  Rules rules;
  std::vector<unsigned> legal;
};

// Tenths, so that ties are common.
std::vector<float> RandomTenths(std::mt19937& random) {
  std::vector<float> values(World::kLabels);
  for (float& value : values) value = static_cast<float>(random() % 11) / 10;
  return values;
}

// Each score is as high as a premise can make it, and lower than before only as a rival forces it.
void CheckScores(const World& world, const std::vector<float>& before,
                 const std::vector<float>& after) {
  for (int a = 0; a < World::kLabels; ++a) {
    float support = 0;
    float room = 1;
    for (int b = 0; b < World::kLabels; ++b) {
      if (world.Implies(b, a)) {
        EXPECT_GE(after[a], after[b]);
        support = std::max(support, std::min(before[b], after[b]));
      }
      if (world.Excludes(a, b)) room = std::min(room, 1 - after[b]);
    }
    EXPECT_EQ(after[a], support);
    EXPECT_LE(after[a], room + 1e-6);
    EXPECT_GE(after[a], std::min(before[a], room) - 1e-6);
  }
}

// The set is legal, holds nothing without a reason, and lacks nothing that it could hold.
void CheckAccepted(const World& world, const std::vector<float>& thresholds,
                   const Reasoning& result) {
  unsigned set = 0;
  for (int a = 0; a < World::kLabels; ++a) set |= result.accepted[a] ? World::Bit(a) : 0;
  EXPECT_TRUE(world.Allows(set, ~set));
  for (int a = 0; a < World::kLabels; ++a) {
    bool supported = false;
    bool beaten = false;
    for (int b = 0; b < World::kLabels; ++b) {
      if (!result.accepted[b]) continue;
      supported |= result.scores[b] >= thresholds[b] && world.Implies(b, a);
      beaten |= result.scores[b] >= result.scores[a] && world.Excludes(a, b);
    }
    EXPECT_EQ(result.accepted[a], supported);
    EXPECT_TRUE(result.accepted[a] || beaten || result.scores[a] < thresholds[a]);
  }
}

// Every change is traced, to a rule that is true.
void CheckTrace(const World& world, const std::vector<float>& before,
                const std::vector<float>& thresholds, const Reasoning& result) {
  for (int a = 0; a < World::kLabels; ++a) {
    const auto change = std::ranges::find(result.changes, a, &LabelChange::label);
    const bool flipped = result.accepted[a] != (before[a] >= thresholds[a]);
    ASSERT_EQ(change != result.changes.end(),
              flipped || std::abs(result.scores[a] - before[a]) > 0.05);
    if (change == result.changes.end()) continue;
    const int other = std::stoi(change->rule);
    EXPECT_NE(other, a);
    if (flipped ? result.accepted[a] : result.scores[a] > before[a]) {
      EXPECT_EQ(change->effect, flipped ? Effect::kAdded : Effect::kRaised);
      EXPECT_TRUE(world.Implies(other, a)) << change->rule;
    } else {
      EXPECT_EQ(change->effect, flipped ? Effect::kRemoved : Effect::kLowered);
      EXPECT_TRUE(world.Excludes(other, a)) << change->rule;
    }
  }
}

TEST(Reason, AgreesWithBruteForceOnRandomRules) {
  std::mt19937 random(1);
  int compiled = 0;
  for (int trial = 0; trial < 1500 && !HasFailure(); ++trial) {
    World world(random);
    SCOPED_TRACE(FormatRules(world.rules));
    const absl::StatusOr<RuleGraph> graph = world.Graph();
    const unsigned possible =
        std::accumulate(world.legal.begin(), world.legal.end(), 0U, std::bit_or());
    ASSERT_EQ(graph.ok(), possible == World::Bit(World::kLabels) - 1);
    if (!graph.ok()) continue;
    ++compiled;

    std::ranges::shuffle(world.rules.implies, random);
    std::ranges::shuffle(world.rules.exclusive, random);
    for (Exclusion& group : world.rules.exclusive) std::ranges::shuffle(group.labels, random);
    ASSERT_OK_AND_ASSIGN(const RuleGraph shuffled, world.Graph());

    for (int picture = 0; picture < 4; ++picture) {
      const std::vector<float> scores = RandomTenths(random);
      const std::vector<float> thresholds = RandomTenths(random);
      ASSERT_OK_AND_ASSIGN(const Reasoning result, Reason(*graph, scores, thresholds));
      CheckScores(world, scores, result.scores);
      CheckAccepted(world, thresholds, result);
      CheckTrace(world, scores, thresholds, result);
      EXPECT_TRUE(Reason(shuffled, scores, thresholds).value() == result);
      EXPECT_THAT(Reason(*graph, result.scores, thresholds).value().scores, Near(result.scores));
    }
  }
  EXPECT_GT(compiled, 500);
}

class Service : public ::testing::Test {
 protected:
  absl::StatusOr<v1::ReasonResponse> Call(const char* model, const std::vector<float>& scores) {
    v1::ReasonRequest request;
    request.mutable_model()->set_name(model);
    request.mutable_scores()->Assign(scores.begin(), scores.end());
    v1::ReasonResponse response;
    RETURN_IF_ERROR(FromGrpc(service_.Reason(nullptr, &request, &response)));
    return response;
  }

  ScratchFolder root_;
  ModelStore models_{{root_.path(), {}}};
  ReasonerService service_{models_};
};

TEST_F(Service, AppliesTheModelsRulesAndThresholds) {
  ASSERT_OK(SaveModel(RandomModel(), root_ / "pets"));
  ASSERT_OK_AND_ASSIGN(const auto response, Call("pets", {0.9F, 0.2F, 0.1F, 0.4F}));
  EXPECT_THAT(response.scores(), ElementsAre(0.9F, 0.9F, 0.1F, 0.4F));
  EXPECT_THAT(response.accepted(), ElementsAre(true, true, false, true));
  ASSERT_EQ(response.changes().size(), 1);
  EXPECT_EQ(response.changes().at(1).effect(), v1::RuleChange::EFFECT_ADDED);
  EXPECT_EQ(response.changes().at(1).rule(), "dog implies animal");
  EXPECT_EQ(response.changes().at(1).score_before(), 0.2F);
}

TEST_F(Service, RefusesBadRequests) {
  ASSERT_OK(SaveModel(RandomModel(), root_ / "pets"));
  EXPECT_THAT(Call("cars", {}), FailsWith(absl::StatusCode::kNotFound, "cars"));
  EXPECT_THAT(Call("pets", {0.5F}), IsInvalid("got 1 scores"));
  for (const float score : {-0.1F, 1.1F, NAN}) {
    EXPECT_THAT(Call("pets", {0, score, 0, 0}), IsInvalid(R"(the score of "animal")"));
  }
}

TEST_F(Service, BlamesBrokenRulesOnTheModel) {
  Model model = RandomModel();
  model.rules += "  - {if: hound, then: animal}\n";
  ASSERT_OK(CheckRules(model));
  model.rules += "  - {if: cat, then: animal}\n";
  EXPECT_THAT(CheckRules(model), IsInvalid("rules.yaml: line 6: unknown label"));
  ASSERT_OK(SaveModel(model, root_ / "pets"));
  EXPECT_THAT(Call("pets", {0, 0, 0, 0}),
              FailsWith(absl::StatusCode::kFailedPrecondition, "rules.yaml: line 6"));
}

}  // namespace
}  // namespace tagbank
