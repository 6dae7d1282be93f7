#include "services/reasoner/reasoner.h"

#include "common/truth.h"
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

absl::StatusOr<Reasoning> Ask(std::string_view yaml, const std::vector<std::string>& names,
                              Question question) {
  std::vector<float> thresholds(question.thresholds.begin(), question.thresholds.end());
  thresholds.resize(names.size(), 0.5F);
  question.thresholds = thresholds;
  return Reasoner(Compile(yaml, names).value()).Reason(question);
}

Reasoning Apply(std::string_view yaml, const std::vector<std::string>& names,
                const std::vector<float>& scores, const std::vector<float>& thresholds = {}) {
  return Ask(yaml, names, {scores, thresholds}).value();
}

// Inference leaves a parent a little more than its children need.
auto Near(const std::vector<float>& scores) { return Pointwise(FloatNear(0.005F), scores); }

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

TEST(RuleGraph, BlamesTheAddedRuleForAClashWithTheModels) {
  const Rules rules = MergeRules(ParseRules("exclusive: [[a, b]]").value(),
                                 ParseRules("implies:\n- {if: a, then: b}").value());
  EXPECT_THAT(RuleGraph::Compile(rules, LabelIndex::Of(std::vector<std::string>{"a", "b"}).value()),
              IsInvalid("line 2: "));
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
  EXPECT_THAT(result.scores, Near({0.4F, 0.3F, 0.6F}));
  EXPECT_THAT(result.changes, ElementsAre(FieldsAre(1, Effect::kRemoved, "a excludes b", 0.3F),
                                          FieldsAre(2, Effect::kAdded, "a implies c", 0.6F)));
}

TEST(Reason, TracesATinyChangeOnlyIfItFlipsALabel) {
  constexpr std::string_view kRules = "implies: [{if: a, then: b}]";
  EXPECT_THAT(Apply(kRules, {"a", "b"}, {0.301F, 0.3F}).changes, IsEmpty());
  EXPECT_EQ(Apply(kRules, {"a", "b"}, {0.5F, 0.499F}).changes.size(), 1);
}

TEST(Reason, InfersTheRestFromWhatIsKnown) {
  const auto given = [](const std::vector<int8_t>& known) {
    return Ask("exclusive: [[dog, cat]]\nimplies: [{if: dog, then: pet}, {if: cat, then: pet}]",
               {"dog", "cat", "pet"},
               {.scores = {0.3F, 0.1F, 0.5F}, .thresholds = {}, .known = known});
  };
  EXPECT_THAT(given({kUnknown, kUnknown, kPresent})->scores, Near({0.6F, 0.2F, 1}));
  EXPECT_THAT(given({kAbsent, kUnknown, kUnknown})->scores, Near({0, 1 / 7.0F, 2 / 7.0F}));
  EXPECT_THAT(given({kUnknown, kPresent, kUnknown})->changes,
              ElementsAre(FieldsAre(0, Effect::kLowered, "cat excludes dog", 0.3F),
                          FieldsAre(1, Effect::kAdded, "known to be true", 0.1F),
                          FieldsAre(2, Effect::kRaised, "cat implies pet", 0.5F)));
  EXPECT_THAT(given({kPresent, kUnknown, kAbsent}),
              IsInvalid("contradict each other: dog implies pet"));
  EXPECT_THAT(given({kPresent, kPresent, kUnknown}), IsInvalid("dog excludes cat"));
}

TEST(Reason, ASureParentOutlivesItsChild) {
  EXPECT_TRUE(Ask("implies: [{if: dog, then: animal}]", {"dog", "animal"},
                  {.scores = {0.999F, 0.998F}, .thresholds = {}, .known = {kAbsent, kUnknown}})
                  ->accepted[1]);
}

TEST(Reason, ASoftRuleIsWeighedAndNamed) {
  // Of four equally likely labellings, one keeps a third of its weight.
  const Reasoning result =
      Apply("implies: [{if: sea, then: sky, weight: 1.0986}]", {"sea", "sky"}, {0.5F, 0.5F});
  EXPECT_THAT(result.scores, Near({0.4F, 0.6F}));
  EXPECT_THAT(result.changes, ElementsAre(FieldsAre(0, Effect::kRemoved, "sea suggests sky", 0.5F),
                                          FieldsAre(1, Effect::kRaised, "sea suggests sky", 0.5F)));
}

TEST(Reason, ALargeGroupUnderManyParentsIsExact) {
  std::vector<std::string> names;
  Rules rules = {.exclusive = {{}}, .implies = {}};
  for (int label = 0; label < 3100; ++label) {
    names.push_back(absl::StrCat(label));
    if (label < 100) continue;
    rules.exclusive[0].labels.push_back(names[label]);
    rules.implies.push_back({names[label], names[label % 100]});
  }
  EXPECT_TRUE(Reasoner(RuleGraph::Compile(rules, LabelIndex::Of(names).value()).value()).exact());
}

std::vector<float> ByPaper(ReasoningMode mode, std::string_view yaml,
                           const std::vector<float>& scores) {
  return Ask(yaml, {"a", "b", "c"}, {.scores = scores, .thresholds = {}, .mode = mode})->scores;
}

TEST(PaperModes, ExclusionWaitsForASureWinnerOnlyIn2011) {
  constexpr std::string_view kRules = "exclusive: [[a, b], [b, c]]";
  EXPECT_THAT(ByPaper(ReasoningMode::kPaper2010, kRules, {0.7F, 0.6F, 0.5F}),
              ElementsAre(0.7F, 0, 0));
  EXPECT_THAT(ByPaper(ReasoningMode::kPaper2011, kRules, {0.7F, 0.6F, 0.5F}),
              ElementsAre(0.7F, 0.6F, 0.5F));
  EXPECT_THAT(ByPaper(ReasoningMode::kPaper2011, kRules, {0.74F, 0.6F, 0.5F}),
              ElementsAre(0.74F, 0, 0.5F));
  EXPECT_THAT(ByPaper(ReasoningMode::kNone, kRules, {0.9F, 0.9F, 0.9F}),
              ElementsAre(0.9F, 0.9F, 0.9F));
}

TEST(PaperModes, InferenceChainsFromSurePremises) {
  constexpr std::string_view kRules =
      "implies: [{if: b, then: a, confidence: 0.7}, {if: c, then: b, confidence: 0.9}, {if: a, "
      "then: c, confidence: 0.99}]";
  EXPECT_THAT(ByPaper(ReasoningMode::kPaper2011, kRules, {0.1F, 0.2F, 0.9F}),
              Near({0.567F, 0.81F, 0.9F}));
  EXPECT_THAT(ByPaper(ReasoningMode::kPaper2011, kRules, {0.1F, 0.2F, 0.73F}),
              Near({0.1F, 0.2F, 0.73F}));
}

}  // namespace
}  // namespace tagbank
