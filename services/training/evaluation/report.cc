#include "services/training/evaluation/report.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/html.h"
#include "common/status.h"
#include "services/features/image/picture_file.h"
#include "services/training/evaluation/charts.h"
#include "services/training/evaluation/mistakes.h"
#include "services/training/evaluation/summary.h"

namespace tagbank {
namespace {

// A longer list of labels is folded after this many.
constexpr size_t kOpenLabels = 30;
constexpr int kMistakesOfAKind = 18;
constexpr int kThumbnailSide = 256;

constexpr std::string_view kStyle = R"(
.headlines { grid-template-columns: repeat(auto-fit, minmax(10.5rem, 1fr)); }
.headlines b { display: block; font-size: 2rem; line-height: 1.2; }
.card h3 { margin-top: 0; }
.card p { margin: .25rem 0 0; font-size: .85rem; }
.labels { width: 100%; min-width: 54rem; table-layout: fixed; }
.labels thead th:first-child { width: 24%; }
.labels thead th:nth-child(2) { width: 14%; }
.labels .number { white-space: nowrap; }
.bar { height: .5rem; border-radius: .25rem;
  background: linear-gradient(to right, var(--accent) var(--v), var(--line) 0); }
.small { padding: .6rem; font-size: .85rem; }
.small figcaption { display: flex; gap: .5rem; justify-content: space-between; }
.clip { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.small img { display: block; width: 100%; height: 8rem; margin-bottom: .4rem; object-fit: contain; }
.wrong { color: var(--bad); }
)";

std::string Section(std::string_view title, std::string_view explanation) {
  return absl::StrCat("<h2>", title, "</h2>\n<p class=\"muted\">", explanation, "</p>\n");
}

// Puts the first items between `open` and `close`, and the rest likewise, but folded away.
std::string Folded(absl::Span<const std::string> items, std::string_view open,
                   std::string_view close) {
  std::string html = absl::StrCat(open, absl::StrJoin(items.subspan(0, kOpenLabels), "\n"), close);
  if (items.size() <= kOpenLabels) return html;
  return absl::StrCat(html, "<details><summary>", items.size() - kOpenLabels, " more</summary>",
                      open, absl::StrJoin(items.subspan(kOpenLabels), "\n"), close, "</details>\n");
}

std::string Overview(const Heading& subject, const Evaluation& evaluation) {
  std::string html = absl::StrFormat(
      "<h1>%s on %s</h1>\n<p class=\"muted\">Images: %d · Labels: %d · Model digest: %s</p>\n",
      EscapeHtml(subject.model), EscapeHtml(subject.data), evaluation.predictions.images.size(),
      evaluation.labels.size(), EscapeHtml(subject.model_digest.substr(0, 12)));
  for (const std::string& caveat : Caveats(evaluation)) {
    absl::StrAppend(&html, "<p class=\"note\">", EscapeHtml(caveat), "</p>\n");
  }
  html += "<div class=\"grid headlines\">\n";
  for (const Headline& headline : Headlines(evaluation)) {
    absl::StrAppendFormat(&html, R"(<div class="card">%s<b>%s</b><p class="muted">%s</p></div>)",
                          headline.name, headline.value, headline.meaning);
  }
  return absl::StrCat(
      html, "</div>\n<h2>Scores</h2>\n<div class=\"grid wide\">",
      "<figure class=\"card\"><h3>Precision and recall</h3>", MeanCurveChart(evaluation),
      "<p class=\"muted\">The bold line is the mean of the labels' interpolated curves.</p>",
      "</figure>\n<figure class=\"card\"><h3>Reliability</h3>", ReliabilityChart(evaluation),
      "<p class=\"muted\">Scores on the dashed line can be read as probabilities; those below it "
      "are too high. A larger dot stands for more scores.</p></figure></div>\n");
}

std::string Labels(const Evaluation& evaluation) {
  std::vector<int> order(evaluation.labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int label) {
    return evaluation.labels[label].average_precision.value_or(2);  // The unmeasured come last.
  });
  std::vector<std::string> rows;
  std::vector<std::string> curves;
  for (const int label : order) {
    const LabelResult& result = evaluation.labels[label];
    const std::string title = EscapeHtml(LabelTitle(evaluation.predictions.labels[label]));
    std::string row = absl::StrFormat(
        R"(<tr><th scope="row">%s</th><td><div class="bar" style="--v:%.1f%%"></div></td>)", title,
        100 * result.average_precision.value_or(0));
    for (const std::string& cell : LabelCells(result)) {
      absl::StrAppend(&row, "<td class=\"number\">", cell, "</td>");
    }
    rows.push_back(row + "</tr>");
    if (result.curve.empty()) continue;
    curves.push_back(absl::StrFormat(
        R"(<figure class="card small"><figcaption><b class="clip" title="%s">%s</b>%s</figcaption>)"
        "%s</figure>",
        title, EscapeHtml(evaluation.predictions.labels[label].name),
        FormatMeasure(result.average_precision), LabelChart(result)));
  }
  std::string head = R"(<div class="card scroll"><table class="labels"><thead><tr>)"
                     "<th>label</th><th>AP</th>";
  for (const std::string_view column : kLabelColumns) {
    absl::StrAppend(&head, "<th class=\"number\">", column, "</th>");
  }
  return absl::StrCat(
      Section("Labels",
              "The lowest average precision (AP) comes first. Support is the number of images with "
              "the label. Precision, recall and F1 are those of the labels that were accepted."),
      Folded(rows, head + "</tr></thead><tbody>\n", "</tbody></table></div>\n"),
      Section("Curves",
              "Each label's AP, and its interpolated precision (up) against recall (across), both "
              "from 0 to 1. The dot marks what the model accepts."),
      Folded(curves, "<div class=\"grid\">", "</div>\n"));
}

std::string ConfusionSection(const Evaluation& evaluation) {
  const std::string heading = Section(
      "Confusion",
      evaluation.accuracy
          ? "Images by their true label (rows) and their best-scoring one (columns). The shade "
            "follows the share of the row's images."
          : "How often an image with a true label (rows) was wrongly given another (columns). The "
            "shade follows the share of the row's images.");
  if (evaluation.confusion.sum() == evaluation.confusion.trace() &&
      (!evaluation.accuracy || evaluation.labels.size() > kOpenLabels)) {
    return heading + "<p>No label was confused with another.</p>\n";
  }
  return heading + ConfusionChart(evaluation);
}

// A data: URL.
absl::StatusOr<std::string> Thumbnail(const fs::path& path) {
  ASSIGN_OR_RETURN(const Picture picture, ReadPicture(path, kThumbnailSide));
  const cv::Size size = picture.pixels.size();
  const double scale = std::min(1.0, 1.0 * kThumbnailSide / std::max(size.width, size.height));
  const auto scaled = [&](int side) { return std::max<int>(1, std::lround(side * scale)); };
  cv::Mat bgr;
  cv::cvtColor(Resize(picture.pixels, {scaled(size.width), scaled(size.height)}), bgr,
               cv::COLOR_RGB2BGR);
  std::vector<uint8_t> jpeg;
  if (!cv::imencode(".jpg", bgr, jpeg, {cv::IMWRITE_JPEG_QUALITY, 80})) {
    return absl::InternalError("cannot encode a thumbnail");
  }
  return "data:image/jpeg;base64," + absl::Base64Escape(std::string(jpeg.begin(), jpeg.end()));
}

std::string MistakeCard(const Predictions& predictions, const Mistake& mistake) {
  const fs::path& path = predictions.images[mistake.image];
  std::string html =
      absl::StrFormat(R"(<figure class="card small" title="%s">)", EscapeHtml(path.native()));
  if (const absl::StatusOr<std::string> thumbnail = Thumbnail(path); thumbnail.ok()) {
    absl::StrAppendFormat(&html, R"(<img alt="" src="%s">)", *thumbnail);
  }
  std::vector<std::string_view> truth;
  for (int label = 0; label < predictions.truth.cols(); ++label) {
    if (predictions.truth(mistake.image, label) == kPresent) {
      truth.push_back(predictions.labels[label].name);
    }
  }
  absl::StrAppendFormat(
      &html,
      R"(<figcaption><b class="wrong clip">%s</b>%s</figcaption><div>true: %s</div>)"
      R"(<div class="muted clip">%s</div></figure>)",
      EscapeHtml(predictions.labels[mistake.label].name),
      FormatMeasure(predictions.scores(mistake.image, mistake.label)),
      truth.empty() ? "<i>none</i>" : EscapeHtml(absl::StrJoin(truth, ", ")),
      EscapeHtml(path.filename().native()));
  return html;
}

std::string Gallery(const Predictions& predictions, MistakeKind kind, std::string_view title) {
  std::string cards;
  for (const Mistake& mistake : WorstMistakes(predictions, kind, kMistakesOfAKind)) {
    absl::StrAppend(&cards, MistakeCard(predictions, mistake), "\n");
  }
  if (cards.empty()) cards = "<p>None.</p>";
  return absl::StrCat("<h3>", title, "</h3>\n<div class=\"grid\">\n", cards, "</div>\n");
}

std::string Mistakes(const Evaluation& evaluation) {
  const Predictions& predictions = evaluation.predictions;
  const std::string heading =
      Section("Worst mistakes",
              "The most confident, spread over the labels. Check them: some may be mistakes in "
              "the data. Point at a picture for its path.");
  if (evaluation.accuracy) {
    return heading + Gallery(predictions, MistakeKind::kWrongClass, "Taken for another class");
  }
  return heading + Gallery(predictions, MistakeKind::kWrongLabel, "Wrongly accepted") +
         Gallery(predictions, MistakeKind::kMissedLabel, "Missed");
}

}  // namespace

std::string EvaluationReport(const Heading& subject, const Evaluation& evaluation) {
  return HtmlPage(
      absl::StrCat("tagbank: ", subject.model, " on ", subject.data),
      absl::StrCat("<style>", kStyle, ChartStyle(), "</style>\n", Overview(subject, evaluation),
                   Labels(evaluation), ConfusionSection(evaluation), Mistakes(evaluation)));
}

}  // namespace tagbank
