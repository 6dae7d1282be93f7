#include "services/training/evaluation/evaluation.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "common/html.h"
#include "services/training/evaluation/mistakes.h"
#include "services/training/evaluation/report.h"
#include "services/training/evaluation/similarity.h"
#include "services/training/evaluation/summary.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Optional;

struct Case {
  std::vector<float> scores;
  std::vector<int8_t> truth;
};

// Few `levels` of score make many ties. The first entry is present.
Case RandomCase(std::mt19937& random, int size, int levels) {
  Case made;
  for (int i = 0; i < size; ++i) {
    made.scores.push_back(static_cast<float>(random() % levels) / static_cast<float>(levels));
    made.truth.push_back(std::array{kPresent, kPresent, kAbsent, kAbsent, kUnknown}[random() % 5]);
  }
  made.truth[0] = kPresent;
  return made;
}

std::vector<int> Indices(size_t size) {
  std::vector<int> indices(size);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

TEST(Ranking, MatchesAWorkedExample) {
  const Case c{.scores = {0.9, 0.8, 0.75, 0.7, 0.6, 0.5}, .truth = {1, 0, -1, 1, 1, 0}};
  EXPECT_THAT(AveragePrecision(c.scores, c.truth), Optional(DoubleEq((1 + (2. / 3) + 0.75) / 3)));
  EXPECT_DOUBLE_EQ(ElevenPointPrecision(PrecisionRecallCurve(c.scores, c.truth)),
                   (4 + (7 * 0.75)) / 11);
  EXPECT_DOUBLE_EQ(BestF1(c.scores, c.truth), 6. / 7);
}

TEST(Ranking, HasNoAnswerWithoutPositives) {
  EXPECT_EQ(AveragePrecision({0.5, 0.2}, {kAbsent, kUnknown}), std::nullopt);
  EXPECT_EQ(AveragePrecision({}, {}), std::nullopt);
  EXPECT_EQ(BestF1({0.5}, {kAbsent}), 0);
  EXPECT_EQ(RPrecision({0.5}, {kAbsent}), std::nullopt);
}

TEST(Ranking, MatchesCountingAtEveryThreshold) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const Case c = RandomCase(random, 1 + (trial % 40), trial % 2 == 0 ? 4 : 1000);
    const int positives = static_cast<int>(std::ranges::count(c.truth, kPresent));
    double plain = 0;
    double best_f1 = 0;
    std::array<double, 11> interpolated{};
    for (const int i : Indices(c.scores.size())) {
      if (c.truth[i] != kPresent) continue;
      int found = 0;
      double accepted = 0;
      for (const int j : Indices(c.scores.size())) {
        if (c.scores[j] < c.scores[i] || c.truth[j] == kUnknown) continue;
        ++accepted;
        found += c.truth[j];
      }
      plain += found / accepted / positives;
      best_f1 = std::max(best_f1, 2 * found / (accepted + positives));
      for (int tenths = 0; tenths * positives <= 10 * found; ++tenths) {
        interpolated[tenths] = std::max(interpolated[tenths], found / accepted);
      }
    }
    const std::vector<CurvePoint> curve = PrecisionRecallCurve(c.scores, c.truth);
    EXPECT_NEAR(AveragePrecision(curve), plain, 1e-12);
    EXPECT_NEAR(BestF1(c.scores, c.truth), best_f1, 1e-12);
    EXPECT_THAT(InterpolatedPrecision(curve, 10), testing::ElementsAreArray(interpolated));
  }
}

TEST(ExampleF, SkipsTheUnknownAndRewardsRightSilence) {
  const Truth accepted{{1, 1, 0}, {0, 0, 0}, {1, 1, 0}, {1, 0, 0}, {1, 1, 1}};
  const Truth truth{{1, 0, 0}, {0, 0, 0}, {1, -1, 0}, {0, 0, 0}, {-1, -1, -1}};
  EXPECT_DOUBLE_EQ(ExampleF(accepted, truth), ((2. / 3) + 1 + 1 + 0) / 4);
}

TEST(RPrecision, IsTheMeanOverAllOrdersOfTies) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const Case c = RandomCase(random, 5, 3);
    const auto places = std::ranges::count(c.truth, kPresent);
    std::vector<int> order = Indices(5);
    double sum = 0;
    do {
      std::vector<int> ranked = order;
      std::erase_if(ranked, [&](int i) { return c.truth[i] == kUnknown; });
      std::ranges::stable_sort(ranked, std::greater{}, [&](int i) { return c.scores[i]; });
      for (int i = 0; i < places; ++i) sum += c.truth[ranked[i]];
    } while (std::ranges::next_permutation(order).found);
    EXPECT_THAT(RPrecision(c.scores, c.truth),
                Optional(testing::DoubleNear(sum / 120 / static_cast<double>(places), 1e-12)));
  }
}

TEST(RPrecision, FindsTheBestOfAllPairings) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 120; ++trial) {
    // The first half of the labels is wrong, and the second is missed.
    const int half = 1 + (trial % 6);
    Case c{.scores = std::vector<float>(half, 1), .truth = std::vector(half, kAbsent)};
    c.scores.insert(c.scores.end(), half, 0);
    c.truth.insert(c.truth.end(), half, kPresent);
    Matrix similarity(2 * half, 2 * half);
    for (float& value : similarity.reshaped()) value = static_cast<float>(random() % 9) / 8;
    std::vector<int> partner = Indices(half);
    double best = 0;
    do {
      double sum = 0;
      for (int i = 0; i < half; ++i) sum += similarity(i, half + partner[i]);
      best = std::max(best, sum);
    } while (std::ranges::next_permutation(partner).found);
    EXPECT_THAT(RPrecision(c.scores, c.truth, similarity), Optional(DoubleEq(best / half)));
  }
}

TEST(RPrecision, GivesCreditWhateverTheOrderOfTiedLabels) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 200; ++trial) {
    const Case c = RandomCase(random, 9, 3);
    Matrix similarity(9, 9);
    for (float& value : similarity.reshaped()) value = static_cast<float>(random() % 9) / 8;
    const double semantic = RPrecision(c.scores, c.truth, similarity).value_or(-1);
    EXPECT_GE(semantic, RPrecision(c.scores, c.truth));
    EXPECT_LE(semantic, 1 + 1e-12);
    EXPECT_THAT(RPrecision(std::vector(c.scores.rbegin(), c.scores.rend()),
                           std::vector(c.truth.rbegin(), c.truth.rend()), similarity.reverse()),
                Optional(testing::DoubleNear(semantic, 1e-12)));
  }
}

v1::Manifest Pets() {
  v1::Manifest manifest;
  for (const char* name : {"cat", "dog", "fox"}) manifest.add_labels()->set_name(name);
  manifest.mutable_labels(0)->add_aliases("kitty");
  return manifest;
}

absl::StatusOr<TestSet> Match(std::vector<std::string> labels, const Truth& truth) {
  Dataset dataset;
  dataset.labels = std::move(labels);
  dataset.truth = truth;
  return MatchLabels(dataset, Pets());
}

TEST(MatchLabels, MergesAliasesAndNamesWhatTheModelLacks) {
  ASSERT_OK_AND_ASSIGN(const TestSet test,
                       Match({"Dog", "yak", "kitty", "cat"}, Truth{{1, 1, -1, 0}, {0, 0, 0, 1}}));
  EXPECT_THAT(test.dataset.labels, ElementsAre("Dog", "kitty"));
  EXPECT_EQ(test.labels[1].model_name, "cat");
  EXPECT_EQ(test.dataset.truth, (Truth{{1, 0}, {0, 1}}));
  EXPECT_THAT(test.left_out, ElementsAre("yak"));
  EXPECT_THAT(test.dataset.notes, ElementsAre(HasSubstr("\"cat\" counts as \"kitty\"")));
  EXPECT_FALSE(test.single_label);
}

TEST(MatchLabels, KnowsSingleLabelData) {
  EXPECT_TRUE(Match({"cat", "dog", "yak"}, Truth{{1, 0, 0}, {0, 0, 1}})->single_label);
  EXPECT_FALSE(Match({"cat", "dog"}, Truth{{1, 0}, {0, 0}})->single_label);
  EXPECT_FALSE(Match({"cat", "dog"}, Truth{{1, -1}, {0, 1}})->single_label);
  EXPECT_FALSE(Match({"cat", "yak"}, Truth{{1, 0}, {0, 1}})->single_label);
}

TEST(MatchLabels, NeedsSomethingToMeasure) {
  EXPECT_THAT(Match({"yak", "emu"}, Truth{{1, 0}}), IsInvalid("no label in common"));
  EXPECT_THAT(Match({"yak", "cat"}, Truth{{1, 0}}), IsInvalid("no image has a label"));
}

Predictions PetPredictions(const Matrix& scores, const Truth& truth) {
  Predictions predictions;
  const absl::StatusOr<TestSet> test = Match({"cat", "dog", "fox"}, truth);
  predictions.labels = test->labels;
  predictions.single_label = test->single_label;
  predictions.images.assign(truth.rows(), "gone.jpg");
  predictions.scores = scores;
  predictions.accepted = (scores.array() >= 0.5F).cast<int8_t>();
  predictions.truth = truth;
  return predictions;
}

TEST(Evaluate, WeighsClassesEquallyAndSkipsEmptyOnes) {
  const Evaluation evaluation = Evaluate(
      PetPredictions(Matrix{{0.9, 0.1, 0}, {0.4, 0.4, 0.2}, {0.1, 0.2, 0.7}, {0.2, 0.8, 0}},
                     Truth{{1, 0, 0}, {1, 0, 0}, {1, 0, 0}, {0, 1, 0}}),
      {});
  EXPECT_EQ(evaluation.confusion, (Eigen::MatrixXi{{2, 0, 1}, {0, 1, 0}, {0, 0, 0}}));
  EXPECT_THAT(evaluation.mean_class_accuracy, Optional(DoubleEq(((2. / 3) + 1) / 2)));
  EXPECT_EQ(evaluation.accuracy, 0.75);
  EXPECT_DOUBLE_EQ(evaluation.mean_average_precision, ((2.75 / 3) + 1) / 2);
  EXPECT_EQ(evaluation.semantic_r_precision, std::nullopt);
  EXPECT_THAT(Caveats(evaluation), ElementsAre(HasSubstr("left out of mAP and MiAP: fox")));
  EXPECT_THAT(WorstMistakes(evaluation.predictions, MistakeKind::kWrongClass, 9),
              ElementsAre(testing::FieldsAre(2, 2, 0.7F)));
}

TEST(Evaluate, PairsWrongLabelsWithTrueOnes) {
  const Evaluation evaluation = Evaluate(
      PetPredictions(Matrix{{1, 0, 0.95}, {0.55, 0.55, 0.55}}, Truth{{1, 1, 0}, {1, -1, 0}}), {});
  EXPECT_EQ(evaluation.accuracy, std::nullopt);
  EXPECT_EQ(evaluation.confusion, (Eigen::MatrixXi{{0, 0, 2}, {0, 0, 1}, {0, 0, 0}}));
  EXPECT_THAT(evaluation.reliability[9], testing::FieldsAre(2, 1, testing::DoubleNear(1.95, 1e-6)));
  EXPECT_EQ(evaluation.reliability[5].pairs, 2);
  EXPECT_THAT(Caveats(evaluation), testing::Contains(HasSubstr("with any model: cat, dog")));
}

TEST(WorstMistakes, GivesEachLabelATurn) {
  const Predictions predictions =
      PetPredictions(Matrix{{0.8, 0, 0.3}, {0.9, 0.7, 1}, {0, 0.6, 1}, {0, 1, 0.1}},
                     Truth{{0, 0, 1}, {0, 0, 1}, {0, 0, 1}, {0, -1, 1}});
  const auto image = [](int index) { return Field(&Mistake::image, index); };
  EXPECT_THAT(WorstMistakes(predictions, MistakeKind::kWrongLabel, 2),
              ElementsAre(image(1), image(2)));
  EXPECT_THAT(WorstMistakes(predictions, MistakeKind::kWrongLabel, 9),
              ElementsAre(image(1), image(0), image(2)));
  EXPECT_THAT(WorstMistakes(predictions, MistakeKind::kMissedLabel, 9),
              ElementsAre(image(3), image(0)));
}

absl::StatusOr<Matrix> Similarity(std::string_view csv) {
  return ParseSimilarity(csv, Match({"cat", "dog", "fox"}, Truth{{1, 0, 0}})->labels, Pets());
}

TEST(Similarity, ReadsOneTableInManyForms) {
  for (const char* csv : {
           "cat,dog,0.5\ndog,fox,0.75\n",
           "label,label,similarity\nKitty,dog,.5\nfox,dog,0.75\nyak,cat,1\ncat,dog,0.1",
           "\xEF\xBB\xBFPets\r\n\r\na;b;score\r\ncat;dog;0,5\r\ndog;fox;0,75\r\n",
           ",cat,dog,fox\ncat,1,0.5,0\ndog,0.5,1,0.75\nfox,0,0.75,1\n",
           "label\tfox\tdog\tyak\ncat\t\t0.5\t1\ndog\t0.75\n",
           "label,cat,fox\ndog,0.5,0.75\n",
       }) {
    SCOPED_TRACE(csv);
    ASSERT_OK_AND_ASSIGN(const Matrix table, Similarity(csv));
    EXPECT_EQ(table, (Matrix{{0, 0.5, 0}, {0.5, 0, 0.75}, {0, 0.75, 0}}));
  }
}

TEST(Similarity, KeepsTwoDirectionsApart) {
  ASSERT_OK_AND_ASSIGN(const Matrix table, Similarity("cat,dog,0.5\ndog,cat,0\n"));
  EXPECT_EQ(table(0, 1), 0.5);
  EXPECT_EQ(table(1, 0), 0);
}

TEST(Similarity, NamesWhatIsWrong) {
  for (const std::string value : {"1.5", "-0.1", "nan", "high", "50%"}) {
    EXPECT_THAT(Similarity("cat,dog," + value), IsInvalid("line 1: a similarity is a number"));
  }
  EXPECT_THAT(Similarity("cat,dog,1\ncat,fox\n"), IsInvalid("line 2: expected two labels"));
  EXPECT_THAT(Similarity(",cat,dog\ncat,1,0,0\n"), IsInvalid("line 2: more cells"));
  EXPECT_THAT(Similarity("yak,emu,1\ncat,cat,1\n"), IsInvalid("no similarity is given"));
  EXPECT_FALSE(Similarity("").ok());
}

TEST(Report, KeepsNamesAsText) {
  const std::string name = "\"><script>\xff";
  Predictions predictions =
      PetPredictions(Matrix{{0.9, 0.9, 0}, {0, 0, 0.9}}, Truth{{1, 0, 1}, {0, 1, 0}});
  for (SharedLabel& label : predictions.labels) label.name = label.model_name = "\"><script>";
  predictions.labels_left_out = {name};
  predictions.images.assign(2, name);
  const std::string page = EvaluationReport({.model = name, .model_digest = name, .data = name},
                                            Evaluate(predictions, {}));
  EXPECT_THAT(page, HasSubstr("&quot;&gt;&lt;script&gt;\uFFFD"));
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, Not(HasSubstr("\xff")));
}

TEST(Report, StaysSmallWithManyLabels) {
  constexpr int kLabels = 300;
  Predictions predictions;
  for (int i = 0; i < kLabels; ++i) {
    const std::string name = absl::StrCat("label ", i);
    predictions.labels.push_back({.name = name, .model_name = name, .model_index = i});
  }
  predictions.images.assign(kLabels, "gone.jpg");
  predictions.scores = Matrix::Random(kLabels, kLabels).cwiseAbs();
  predictions.accepted = (predictions.scores.array() > 0.9F).cast<int8_t>();
  predictions.truth = Truth::Identity(kLabels, kLabels);
  const std::string page = EvaluationReport({}, Evaluate(predictions, {}));
  EXPECT_THAT(page, HasSubstr("<summary>270 more</summary>"));
  EXPECT_THAT(page, HasSubstr("most confused of 300 labels"));
  EXPECT_LT(page.size(), 1 << 20);
}

TEST(WriteHtml, ReplacesOnlyHtml) {
  const ScratchFolder folder;
  const std::string page = HtmlPage("title", "body");
  for (const char* old : {"", "\n<!DOCTYPE HTML><p>", "<html>"}) {
    ASSERT_OK(WriteFile(folder / "a.html", old));
    ASSERT_OK(WriteHtml(folder / "a.html", page));
    EXPECT_EQ(*ReadFile(folder / "a.html"), page);
  }
  ASSERT_OK(WriteFile(folder / "a.html", "image,labels"));
  EXPECT_THAT(WriteHtml(folder / "a.html", page), IsInvalid("not an HTML file"));
  EXPECT_EQ(*ReadFile(folder / "a.html"), "image,labels");
  EXPECT_THAT(CheckHtmlPath(folder.path()), IsInvalid("not a regular file"));
  EXPECT_FALSE(CheckHtmlPath(folder / "none/a.html").ok());
  EXPECT_FALSE(CheckHtmlPath(folder / "a.html/b.html").ok());
}

}  // namespace
}  // namespace tagbank
