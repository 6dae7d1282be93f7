#include "services/training/evaluation/summary.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/json_line.h"
#include "common/label_index.h"

namespace tagbank {
namespace {

using Json = nlohmann::ordered_json;

// The first names of a list that may be very long.
std::string Listed(absl::Span<const std::string> names) {
  constexpr size_t kMost = 50;
  std::string list = absl::StrJoin(names.subspan(0, kMost), ", ");
  if (names.size() > kMost) absl::StrAppend(&list, " and ", names.size() - kMost, " more");
  return list;
}

Json OrNull(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json LabelJson(const SharedLabel& label, const LabelResult& result) {
  return {{"name", label.name},
          {"model_label", label.model_name},
          {"threshold", label.threshold},
          {"support", result.tally.support()},
          {"ap", OrNull(result.average_precision)},
          {"iap", OrNull(result.eleven_point_precision)},
          {"precision", OrNull(result.tally.Precision())},
          {"recall", OrNull(result.tally.Recall())},
          {"f1", OrNull(result.tally.F1())},
          {"true_positives", result.tally.found},
          {"false_positives", result.tally.wrong},
          {"false_negatives", result.tally.missed}};
}

}  // namespace

std::vector<Headline> Headlines(const Evaluation& evaluation) {
  std::vector<Headline> headlines;
  const auto add = [&](std::string_view name, std::optional<double> value,
                       std::string_view meaning) {
    if (value)
      headlines.push_back({.name = name, .value = FormatMeasure(value), .meaning = meaning});
  };
  add("mean class accuracy", evaluation.mean_class_accuracy, "best label is right, by class");
  add("accuracy", evaluation.accuracy, "best label is right, by image");
  add("mAP", evaluation.mean_average_precision, "mean average precision");
  add("MiAP", evaluation.mean_eleven_point_precision, "its 11-point interpolated form");
  add("example-based F", evaluation.example_f, "F1 of an image's accepted labels");
  add("R-precision", evaluation.r_precision, "true share of an image's top labels");
  add("semantic R-precision", evaluation.semantic_r_precision, "with credit for similar labels");
  add("log loss", evaluation.log_loss, "of the scores; lower is better");
  headlines.push_back({.name = "contradictions",
                       .value = absl::StrCat(evaluation.predictions.contradictions),
                       .meaning = "hard rules broken, over all images"});
  return headlines;
}

std::vector<std::string> Caveats(const Evaluation& evaluation) {
  const Predictions& predictions = evaluation.predictions;
  std::vector<std::string> caveats;
  if (predictions.images_in_training > 0) {
    caveats.push_back(absl::StrCat(predictions.images_in_training, " of the ",
                                   predictions.images.size(), " test images ",
                                   predictions.images_in_training == 1 ? "was" : "were",
                                   " in training, so expect less on new pictures."));
  }
  if (!predictions.labels_left_out.empty()) {
    caveats.push_back(absl::StrCat(
        "Labels that the model lacks are left out: ", Listed(predictions.labels_left_out), "."));
  }
  std::vector<std::string> no_positives;
  std::vector<std::string> no_negatives;
  for (int label = 0; label < std::ssize(predictions.labels); ++label) {
    if (evaluation.labels[label].tally.support() == 0) {
      no_positives.push_back(predictions.labels[label].name);
    } else if (CountOf(predictions.truth, label, kAbsent) == 0) {
      no_negatives.push_back(predictions.labels[label].name);
    }
  }
  if (!no_positives.empty()) {
    caveats.push_back(absl::StrCat(
        "Labels that no image has are left out of mAP and MiAP: ", Listed(no_positives), "."));
  }
  if (!no_negatives.empty()) {
    caveats.push_back(
        absl::StrCat("Labels that no image is known to lack have an AP of 1 with any model: ",
                     Listed(no_negatives), "."));
  }
  if (predictions.files_left_out > 0) {
    caveats.push_back(absl::StrCat("Files left out as unreadable, or as copies of another: ",
                                   predictions.files_left_out, "."));
  }
  return caveats;
}

std::string FormatMeasure(std::optional<double> value) {
  return value ? absl::StrFormat("%.3f", *value) : "-";
}

std::string LabelTitle(const SharedLabel& label) {
  if (LabelKey(label.name) == LabelKey(label.model_name)) return label.name;
  return absl::StrCat(label.name, " (", label.model_name, ")");
}

std::array<std::string, kLabelColumns.size()> LabelCells(const LabelResult& result) {
  return {absl::StrCat(result.tally.support()),         FormatMeasure(result.average_precision),
          FormatMeasure(result.eleven_point_precision), FormatMeasure(result.tally.Precision()),
          FormatMeasure(result.tally.Recall()),         FormatMeasure(result.tally.F1())};
}

std::vector<Confusion> Confusions(const Evaluation& evaluation) {
  std::vector<Confusion> confusions;
  for (int truth = 0; truth < evaluation.confusion.rows(); ++truth) {
    for (int given = 0; given < evaluation.confusion.cols(); ++given) {
      const int images = evaluation.confusion(truth, given);
      if (truth == given || images == 0) continue;
      confusions.push_back({.truth = truth, .given = given, .images = images});
    }
  }
  std::ranges::stable_sort(confusions, std::greater{}, &Confusion::images);
  return confusions;
}

std::string EvaluationJson(const Heading& subject, const Evaluation& evaluation) {
  const Predictions& predictions = evaluation.predictions;
  Json labels;
  Json confusion;
  for (int label = 0; label < std::ssize(predictions.labels); ++label) {
    labels.push_back(LabelJson(predictions.labels[label], evaluation.labels[label]));
    const auto row = evaluation.confusion.row(label);
    if (evaluation.accuracy) confusion.push_back(std::vector<int>(row.begin(), row.end()));
  }
  const Json json = {{"format_version", 1},
                     {"model", subject.model},
                     {"model_digest", subject.model_digest},
                     {"data", subject.data},
                     {"images", predictions.images.size()},
                     {"images_in_training", predictions.images_in_training},
                     {"files_left_out", predictions.files_left_out},
                     {"labels_left_out", predictions.labels_left_out},
                     {"map", evaluation.mean_average_precision},
                     {"miap", evaluation.mean_eleven_point_precision},
                     {"example_f", evaluation.example_f},
                     {"r_precision", evaluation.r_precision},
                     {"semantic_r_precision", OrNull(evaluation.semantic_r_precision)},
                     {"mean_class_accuracy", OrNull(evaluation.mean_class_accuracy)},
                     {"accuracy", OrNull(evaluation.accuracy)},
                     {"log_loss", evaluation.log_loss},
                     {"contradictions", predictions.contradictions},
                     {"labels", labels},
                     {"confusion", confusion}};
  return JsonLine(json);
}

}  // namespace tagbank
