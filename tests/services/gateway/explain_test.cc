// What the gateway selects, and what the classifier says of it.
#include <cmath>
#include <numeric>

#include "common/typed_labels.h"
#include "services/classifier/explainer.h"
#include "services/gateway/selection.h"
#include "tests/support/models.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::ElementsAre;

struct Picture {
  explicit Picture(const Model& model, unsigned seed = 7) {
    std::mt19937 random(seed);
    for (const FeatureBlock& block : model.blocks)
      values.push_back(RandomValues(block.columns.size(), random));
    peaks.resize(values[1].size());
  }

  FeatureViews views() const { return {values[0], values[1]}; }

  std::vector<std::vector<float>> values;
  std::string peaks;
};

TEST(ExplainerTest, AnObjectsShareIsWhatTheLogitLosesWithoutIt) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const Model model = RandomModel(seed);
    const Picture picture(model, seed + 100);
    ASSERT_OK_AND_ASSIGN(const auto explainer,
                         Explainer::For(model, picture.views(), {"", picture.peaks}));
    const v1::Explanation whole = explainer.Explain(1);
    auto objects = whole.supporting();
    objects.MergeFrom(whole.opposing());
    ASSERT_EQ(objects.size(), 2);
    for (const v1::ObjectContribution& object : objects) {
      Picture without = picture;
      const FeatureBlock& bank = model.blocks[1];
      for (size_t i = 0; i < bank.columns.size(); ++i) {
        const std::string_view name = bank.columns[i] < 2 * kPyramidCells ? "fur" : "sofa";
        if (name == object.name()) without.values[1][i] = bank.center[i];
      }
      ASSERT_OK_AND_ASSIGN(const auto other,
                           Explainer::For(model, without.views(), {"", picture.peaks}));
      EXPECT_NEAR(whole.logit() - other.Explain(1).logit(), object.contribution(), 1e-3);
    }
  }
}

TEST(ExplainerTest, LogitsGiveTheScoresOfBothKindsOfModel) {
  Model model = RandomModel();
  Picture picture(model);
  // Near the center, so that no score saturates.
  for (size_t block = 0; block < 2; ++block) {
    for (size_t i = 0; i < picture.values[block].size(); ++i) {
      picture.values[block][i] = model.blocks[block].center[i] + (picture.values[block][i] / 20);
    }
  }
  ASSERT_OK_AND_ASSIGN(const auto explainer,
                       Explainer::For(model, picture.views(), {"", picture.peaks}));
  std::vector<double> odds;
  for (int label = 0; label < 4; ++label) {
    const v1::Explanation parts = explainer.Explain(label);
    odds.push_back(std::exp(parts.baseline() + parts.features(0).contribution() +
                            parts.features(1).contribution()));
  }
  ASSERT_OK_AND_ASSIGN(const auto sigmoid, Score(model, picture.views()));
  model.manifest.set_single_label(true);
  ASSERT_OK_AND_ASSIGN(const auto softmax, Score(model, picture.views()));
  for (int label = 0; label < 4; ++label) {
    EXPECT_NEAR(sigmoid[label], odds[label] / (1 + odds[label]), 1e-5);
    EXPECT_NEAR(softmax[label], odds[label] / std::reduce(odds.begin(), odds.end()), 1e-5);
  }
}

TEST(ExplainerTest, TheRegionIsOfTheStrongestValueAtTheStrongestScale) {
  Model model = RandomModel();
  FeatureBlock& bank = model.blocks[1];
  Picture picture(model);
  picture.values = {model.blocks[0].center, bank.center};
  bank.weights = {};
  bank.weights.AddRow(std::vector<float>(bank.columns.size(), 1));
  // Fur's largest value is at window 1, but window 3 has more in all. The sofa is lacking.
  picture.values[1][0] += 4;
  picture.values[1][7] += 2;
  picture.values[1][8] += 3;
  picture.values[1][14] -= 1;
  picture.peaks[8] = (7 * kGridSide) + 11;
  ASSERT_OK_AND_ASSIGN(const auto explainer,
                       Explainer::For(model, picture.views(), {"", picture.peaks}));
  const v1::Explanation explanation = explainer.Explain(0);
  ASSERT_EQ(explanation.supporting_size(), 1);
  const v1::ObjectContribution& fur = explanation.supporting(0);
  EXPECT_NEAR(fur.contribution(), 9, 1e-5);
  EXPECT_EQ(fur.window(), 3U);
  EXPECT_FALSE(fur.absent());
  EXPECT_THAT((std::vector{fur.region().left(), fur.region().top(), fur.region().right(),
                           fur.region().bottom()}),
              ElementsAre(11.0F / 14, 0.5F, 1.0F, 10.0F / 14));
  ASSERT_EQ(explanation.opposing_size(), 1);
  EXPECT_EQ(explanation.opposing(0).name(), "sofa");
  EXPECT_TRUE(explanation.opposing(0).absent());
}

TEST(ExplainerTest, RefusesPeaksThatAreMissingOrOutside) {
  const Model model = RandomModel();
  Picture picture(model);
  EXPECT_THAT(Explainer::For(model, picture.views(), {}).status(), IsInvalid("locate"));
  picture.peaks[8] = 12;
  EXPECT_THAT(Explainer::For(model, picture.views(), {"", picture.peaks}).status(),
              IsInvalid("outside"));
}

TEST(TypedLabelsTest, RefusesADetectorOfAnotherSize) {
  TypedLabels labels;
  labels.Add()->add_detector(1);
  EXPECT_THAT(ModelOfTyped(labels).status(), IsInvalid("768"));
}

absl::StatusOr<Selection> Select(const std::vector<std::string>& only) {
  v1::Settings settings;
  settings.mutable_only()->Assign(only.begin(), only.end());
  return Selection::For(settings, LabelIndex::Of(RandomModel().manifest).value());
}

TEST(SelectionTest, TypedLabelsFollowTheModelsAndAreScoredOnce) {
  ASSERT_OK_AND_ASSIGN(const Selection selection,
                       Select({"red kite", "Hound", "animl", "Red-Kite"}));
  EXPECT_THAT(selection.Choose({}), ElementsAre(4, 0, 5, 4));
  ASSERT_EQ(selection.typed().size(), 2U);
  EXPECT_THAT(selection.typed()[0].near, ElementsAre());
  EXPECT_THAT(selection.typed()[1].near, ElementsAre(1));
}

TEST(SelectionTest, RefusesNamesWithNoWordsAndTooManyTypedOnes) {
  for (const char* name : {"", " - ", "?!", "…"}) {
    EXPECT_THAT(Select({name}).status(), IsInvalid("no letter or digit"));
  }
  std::vector<std::string> names = {"dog", "é"};
  while (names.size() <= kMaxTypedLabels) names.push_back(std::to_string(names.size()));
  ASSERT_OK(Select(names));
  names.emplace_back("one more");
  EXPECT_THAT(Select(names).status(), IsInvalid("at most 256"));
}

}  // namespace
}  // namespace tagbank
