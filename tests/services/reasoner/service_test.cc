#include "services/reasoner/service.h"

#include <google/protobuf/text_format.h>

#include <cmath>
#include <random>
#include <set>

#include "common/model_folder.h"
#include "tests/support/models.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;

class Service : public ::testing::Test {
 protected:
  absl::StatusOr<v1::ReasonResponse> Call(const char* model, const std::vector<float>& scores) {
    v1::ReasonRequest request;
    request.mutable_model()->set_name(model);
    request.mutable_scores()->Assign(scores.begin(), scores.end());
    return service_.Reason({}, request);
  }

  ScratchFolder root_;
  ModelStore models_{{root_.path(), {}}};
  ReasonerService service_{models_};
};

TEST_F(Service, AppliesTheModelsRulesAndThresholds) {
  ASSERT_OK(SaveModel(RandomModel(), root_ / "pets"));
  ASSERT_OK_AND_ASSIGN(const auto response, Call("pets", {0.9F, 0.2F, 0.1F, 0.4F}));
  const auto near = [](float score) { return FloatNear(score, kLeastTracedChange); };
  EXPECT_THAT(response.scores(), ElementsAre(near(0.9F), near(0.9F), near(0.1F), near(0.4F)));
  EXPECT_GE(response.scores(1), response.scores(0));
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

class Settings : public Service {
 protected:
  void SetUp() override { ASSERT_OK(SaveModel(RandomModel(), root_ / "pets")); }

  absl::StatusOr<v1::ReasonResponse> Send(const v1::ReasonRequest& request) {
    return service_.Reason({}, request);
  }

  absl::StatusOr<v1::ReasonResponse> Ask(std::string_view start, std::string_view rest) {
    v1::ReasonRequest request;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(absl::StrCat(start, rest), &request));
    return Send(request);
  }
  absl::StatusOr<v1::ReasonResponse> Pets(std::string_view rest) {
    return Ask("model {name: 'pets'} scores: [0.9, 0.2, 0.1, 0.4] ", rest);
  }
  absl::StatusOr<v1::ReasonResponse> Alone(std::string_view rest) {
    return Ask("labels: ['sea', 'sky'] scores: [0.8, 0.4] ", rest);
  }
};

TEST_F(Settings, AddedRulesHoldForTheirCallOnly) {
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK_AND_ASSIGN(const auto added, Pets("rules: 'implies: [{if: hound, then: indoor}]'"));
    EXPECT_THAT(added.accepted(), ElementsAre(true, true, true, false));
    ASSERT_OK_AND_ASSIGN(const auto plain, Pets(""));
    EXPECT_THAT(plain.accepted(), ElementsAre(true, true, false, true));
  }
}

TEST_F(Settings, TheCallsModeOutranksTheRulesMode) {
  EXPECT_FALSE(Pets("rules: 'mode: none'").value().accepted(1));
  EXPECT_FALSE(Pets("reasoning: REASONING_MODE_NONE").value().accepted(1));
  EXPECT_TRUE(Pets("rules: 'mode: none' reasoning: REASONING_MODE_JOINT").value().accepted(1));
}

TEST_F(Settings, KnownLabelsSettleWhatFollowsFromThem) {
  ASSERT_OK_AND_ASSIGN(const auto response, Pets("known {key: 'ANIMAL' value: false}"));
  EXPECT_EQ(response.scores(0), 0);
  EXPECT_EQ(response.changes().at(0).effect(), v1::RuleChange::EFFECT_REMOVED);
  EXPECT_EQ(Pets("known {key: 'hound' value: true}").value().scores(1), 1);
}

TEST_F(Settings, ASoftRuleAloneMatchesTheSumOverLabellings) {
  ASSERT_OK_AND_ASSIGN(const auto response,
                       Alone("rules: 'implies: [{if: sea, then: sky, confidence: 75%}]'"));
  // The labelling with sea and no sky keeps a quarter of its weight.
  const float broken = 0.8F * 0.6F;
  const float total = 1 - (0.75F * broken);
  EXPECT_THAT(response.scores(), ElementsAre(FloatNear((0.8F - (0.75F * broken)) / total, 1e-5),
                                             FloatNear(0.4F / total, 1e-5)));
  EXPECT_FALSE(response.approximate());
  EXPECT_THAT(Alone("").value().accepted(), ElementsAre(true, false));
  EXPECT_THAT(Alone("thresholds: [0.9, 0.3]").value().accepted(), ElementsAre(false, true));
}

TEST_F(Settings, MistakesNameTheirCause) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"(rules: '\n\nimplies: [{if: dgo, then: animal}]')", "rules: line 3: unknown label"},
      {"rules: 'implies: [{if: animal, then: dog}]'", "rules: line 1: the rules form a cycle"},
      {"rules: 'rules: []'", "rules: line 1: unknown key"},
      {"known {key: 'dgo'}", R"(known: unknown label "dgo"; did you mean "dog"?)"},
      {"known {key: 'dog' value: true} known {key: 'hound'}", "both true and false"},
      {"known {key: 'dog' value: true} known {key: 'animal'}", "dog implies animal"},
      {"reasoning: 9", "unknown reasoning mode 9"},
      {"thresholds: [0.5]", "1 thresholds for 4 labels"},
      {"labels: ['a']", "`model` or `labels`"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(Pets(text), IsInvalid(message)) << text;
  EXPECT_THAT(Alone("labels: 'SEA'"), IsInvalid("names two labels"));
  EXPECT_THAT(Alone("labels: ''"), IsInvalid("empty name"));
  EXPECT_THAT(Alone(absl::StrCat("labels: '", std::string(257, 'a'), "'")), IsInvalid("256 bytes"));
  v1::ReasonRequest many;
  for (int i = 0; i <= 20'000; ++i) many.add_labels(absl::StrCat(i));
  EXPECT_THAT(Send(many), IsInvalid("at most 20000"));
}

TEST_F(Settings, TheSameRulesOverOtherLabelsAreCompiledAgain) {
  constexpr std::string_view kRest = "scores: [0.9, 0.1] rules: 'implies: [{if: a, then: b}]'";
  EXPECT_THAT(Ask("labels: ['a', 'b'] ", kRest).value().accepted(), ElementsAre(true, true));
  EXPECT_THAT(Ask("labels: ['b', 'a'] ", kRest).value().accepted(), ElementsAre(true, false));
}

TEST_F(Settings, EntangledRulesAreReportedAsApproximate) {
  v1::ReasonRequest request;
  std::mt19937 random(1);
  Rules rules;
  for (int label = 0; label < 60; ++label) {
    request.add_labels(absl::StrCat(label));
    request.add_scores(0.5F);
    for (int other = 0; other < label; ++other) {
      if (random() % 2 == 0) continue;
      rules.implies.push_back({absl::StrCat(label), absl::StrCat(other), 0, Softness{.weight = 1}});
    }
  }
  request.set_rules(FormatRules(rules));
  EXPECT_TRUE(Send(request).value().approximate());
  request.set_reasoning(v1::REASONING_MODE_NONE);
  EXPECT_FALSE(Send(request).value().approximate());
}

TEST_F(Settings, TheRankingPutsAcceptedParentsFirst) {
  constexpr int kLabels = 12;
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    v1::ReasonRequest request;
    std::vector<std::pair<int, int>> edges;
    Rules rules;
    for (int label = 0; label < kLabels; ++label) {
      request.add_labels(absl::StrCat(label));
      // Few distinct values, so that there are ties.
      request.add_scores(static_cast<float>(random() % 5) / 4);
      request.add_thresholds(static_cast<float>(random() % 5) / 4);
      for (int parent = label + 1; parent < kLabels; ++parent) {
        if (random() % 6 != 0) continue;
        edges.emplace_back(label, parent);
        rules.implies.push_back({absl::StrCat(label), absl::StrCat(parent)});
      }
    }
    request.set_rules(FormatRules(rules));
    request.set_rank(true);
    request.set_reasoning(trial % 2 == 0 ? v1::REASONING_MODE_JOINT : v1::REASONING_MODE_NONE);
    ASSERT_OK_AND_ASSIGN(const auto response, Send(request));
    const auto& ranking = response.ranking();
    ASSERT_EQ(ranking.size(), kLabels);
    ASSERT_EQ(std::set(ranking.begin(), ranking.end()).size(), kLabels);
    for (const auto& [label, parent] : edges) {
      if (!response.accepted(label) || !response.accepted(parent)) continue;
      ASSERT_TRUE(std::ranges::find(ranking, parent) < std::ranges::find(ranking, label)) << trial;
    }
  }
}

}  // namespace
}  // namespace tagbank
