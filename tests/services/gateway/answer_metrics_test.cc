#include "services/gateway/answer_metrics.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/serving/metrics.h"

namespace tagbank {
namespace {

using ::testing::HasSubstr;

// Its labels are the numbers from `first` on.
std::shared_ptr<const Model> Numbered(int first, int count) {
  auto model = std::make_shared<Model>();
  model->digest = absl::StrCat(first, " ", count);
  for (int i = 0; i < count; ++i) model->manifest.add_labels()->set_name(absl::StrCat(first + i));
  return model;
}

v1::ReasonResponse Verdict(const std::vector<float>& scores) {
  v1::ReasonResponse verdict;
  for (const float score : scores) {
    verdict.add_scores(score);
    verdict.add_accepted(score >= 0.5F);
  }
  return verdict;
}

int64_t LabelSeries() {
  const std::vector<std::string> lines = absl::StrSplit(MetricsText(), '\n');
  return std::ranges::count_if(
      lines, [](const std::string& line) { return line.starts_with("tagbank_label_score_total"); });
}

TEST(AnswerMetrics, BoundsTheLabelsOfAModelAndOfAll) {
  AnswerMetrics metrics;
  std::map<std::string, std::shared_ptr<const Model>> models = {{"0", Numbered(0, 1200)}};
  metrics.Follow(models);
  EXPECT_EQ(LabelSeries(), 1000);
  for (int i = 1; i < 8; ++i) models[absl::StrCat(i)] = Numbered(0, 900);
  metrics.Follow(models);
  EXPECT_EQ(LabelSeries(), 5000);
  metrics.Record("7", *models["7"], Verdict(std::vector(900, 0.5F)));
  EXPECT_THAT(MetricsText(), HasSubstr("tagbank_annotations_total{model=\"7\"} 1\n"));
  metrics.Follow({{"7", models["7"]}});
  EXPECT_EQ(LabelSeries(), 900);
}

TEST(AnswerMetrics, CountsAnotherVersionsAnswerByTheLabelsNames) {
  AnswerMetrics metrics;
  metrics.Follow({{"m", Numbered(1, 2)}});
  metrics.Record("m", *Numbered(0, 2), Verdict({0.25F, 0.75F}));
  EXPECT_THAT(MetricsText(), HasSubstr("score_total{label=\"1\",model=\"m\"} 0.75\n"));
  EXPECT_THAT(MetricsText(), HasSubstr("score_total{label=\"2\",model=\"m\"} 0\n"));
  EXPECT_EQ(LabelSeries(), 2);
}

}  // namespace
}  // namespace tagbank
