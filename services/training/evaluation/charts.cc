#include "services/training/evaluation/charts.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/html.h"
#include "services/training/evaluation/summary.h"

namespace tagbank {
namespace {

constexpr size_t kMostMatrixLabels = 30;

// Where the unit square lies in a drawing.
struct Frame {
  double X(double x) const { return left + (x * width); }
  double Y(double y) const { return top + ((1 - y) * height); }
  std::string Point(double x, double y) const { return absl::StrFormat("%.1f,%.1f ", X(x), Y(y)); }

  double left;
  double top;
  double width;
  double height;
};

constexpr Frame kSmall = {.left = 4, .top = 4, .width = 132, .height = 88};
constexpr Frame kLarge = {.left = 52, .top = 10, .width = 436, .height = 280};

std::string Line(std::string_view style, std::string_view points) {
  return absl::StrFormat(R"(<polyline class="%s" points="%s"/>)", style, points);
}

std::string CurvePoints(const Frame& frame, const std::vector<double>& curve) {
  std::string points;
  for (int step = 0; step <= kCurveSteps; ++step) {
    points += frame.Point(static_cast<double>(step) / kCurveSteps, curve[step]);
  }
  return points;
}

std::string Dot(const Frame& frame, double x, double y, double radius, std::string_view tip) {
  return absl::StrFormat(R"(<circle cx="%.1f" cy="%.1f" r="%.1f"><title>%s</title></circle>)",
                         frame.X(x), frame.Y(y), radius, tip);
}

std::string Grid(const Frame& frame, int steps) {
  std::string grid;
  for (int step = 0; step <= steps; ++step) {
    const double at = static_cast<double>(step) / steps;
    absl::StrAppend(&grid, "M", frame.Point(at, 0), frame.Point(at, 1), "M", frame.Point(0, at),
                    frame.Point(1, at));
  }
  return absl::StrFormat(R"(<path class="rule" d="%s"/>)", grid);
}

// `marks` are drawn in kLarge.
std::string LargeChart(std::string_view x_name, std::string_view y_name, std::string_view marks) {
  constexpr int kSteps = 5;
  std::string svg = absl::StrFormat(
      R"(<svg class="chart" viewBox="0 0 500 332" role="img" aria-label="%s against %s">%s)",
      y_name, x_name, Grid(kLarge, kSteps));
  for (int step = 0; step <= kSteps; ++step) {
    const double at = static_cast<double>(step) / kSteps;
    absl::StrAppendFormat(&svg, R"(<text x="%g" y="307">%g</text><text x="36" y="%g">%g</text>)",
                          kLarge.X(at), at, kLarge.Y(at) + 4, at);
  }
  absl::StrAppendFormat(&svg, R"(<text x="%g" y="327">%s</text>)", kLarge.X(0.5), x_name);
  absl::StrAppendFormat(&svg, R"svg(<text transform="rotate(-90)" x="%g" y="13">%s</text>)svg",
                        -kLarge.Y(0.5), y_name);
  return absl::StrCat(svg, marks, "</svg>");
}

// All labels, or else those of the commonest confusions.
std::set<int> MatrixLabels(const Evaluation& evaluation) {
  std::set<int> labels;
  for (const Confusion& confusion : Confusions(evaluation)) {
    if (labels.size() + 2 > kMostMatrixLabels) break;
    labels.insert({confusion.truth, confusion.given});
  }
  if (evaluation.labels.size() <= kMostMatrixLabels) {
    for (int label = 0; label < std::ssize(evaluation.labels); ++label) labels.insert(label);
  }
  return labels;
}

}  // namespace

std::string_view ChartStyle() {
  return R"(
.chart { display: block; width: 100%; font-size: 12px; text-anchor: middle; }
.chart polyline, .chart path { fill: none; stroke-linejoin: round; }
.chart .rule { stroke: var(--line); }
.chart .curve { stroke: var(--accent); stroke-width: 2; }
.chart .faint { stroke: var(--muted); opacity: .25; }
.chart .ideal { stroke: var(--muted); stroke-dasharray: 4 4; }
.chart .area { fill: var(--accent); opacity: .12; }
.chart circle { fill: var(--ink); stroke: var(--card); }
.matrix { margin-inline: auto; font-size: .8rem; }
.matrix th { padding: 0 .5rem; border: 0; text-align: right; font-weight: normal; }
.matrix thead th { padding: .5rem 0; vertical-align: bottom; text-align: center; color: inherit;
  font-size: inherit; }
.matrix span { display: inline-block; max-inline-size: 11rem; overflow: hidden; white-space: nowrap;
  text-overflow: ellipsis; vertical-align: middle; }
.matrix thead span { writing-mode: vertical-rl; rotate: 180deg; }
.matrix td { min-width: 2rem; height: 1.7rem; padding: 0 .15rem; border: 1px solid var(--line);
  text-align: center; background: color-mix(in srgb, var(--hue, var(--bad)) var(--s, 0%), var(--card)); }
.matrix .right { --hue: var(--good); }
)";
}

std::string LabelChart(const LabelResult& result) {
  const std::string points = CurvePoints(kSmall, result.curve);
  std::string svg = absl::StrCat(
      R"(<svg class="chart" viewBox="0 0 140 96" role="img" aria-label="precision against recall">)",
      Grid(kSmall, 2), Line("area", points + kSmall.Point(1, 0) + kSmall.Point(0, 0)),
      Line("curve", points));
  const std::optional<double> precision = result.tally.Precision();
  const std::optional<double> recall = result.tally.Recall();
  if (precision && recall) {
    svg += Dot(kSmall, *recall, *precision, 3.5,
               absl::StrFormat("precision %.3f, recall %.3f", *precision, *recall));
  }
  return svg + "</svg>";
}

std::string MeanCurveChart(const Evaluation& evaluation) {
  // More curves than this would hide the mean.
  constexpr size_t kMostCurves = 60;
  std::string marks;
  std::vector<double> mean(kCurveSteps + 1);
  int curves = 0;
  for (const LabelResult& result : evaluation.labels) {
    if (result.curve.empty()) continue;
    if (evaluation.labels.size() <= kMostCurves) {
      marks += Line("faint", CurvePoints(kLarge, result.curve));
    }
    ++curves;
    for (int step = 0; step <= kCurveSteps; ++step) {
      mean[step] += (result.curve[step] - mean[step]) / curves;
    }
  }
  return LargeChart("recall", "precision", marks + Line("curve", CurvePoints(kLarge, mean)));
}

std::string ReliabilityChart(const Evaluation& evaluation) {
  std::string points;
  std::string dots;
  for (const ReliabilityBin& bin : evaluation.reliability) {
    if (bin.pairs == 0) continue;
    const auto pairs = static_cast<double>(bin.pairs);
    const double score = bin.score_sum / pairs;
    const double share = static_cast<double>(bin.present) / pairs;
    points += kLarge.Point(score, share);
    dots += Dot(kLarge, score, share, 2.5 + std::log10(pairs),
                absl::StrFormat("mean score %.3f: %d of %d true", score, bin.present, bin.pairs));
  }
  return LargeChart(
      "score", "share that is true",
      Line("ideal", kLarge.Point(0, 0) + kLarge.Point(1, 1)) + Line("curve", points) + dots);
}

std::string ConfusionChart(const Evaluation& evaluation) {
  const std::set<int> labels = MatrixLabels(evaluation);
  if (labels.empty()) return "";
  const auto heading = [&](int label, std::string_view scope) {
    const std::string name = EscapeHtml(evaluation.predictions.labels[label].name);
    return absl::StrFormat(R"(<th scope="%s" title="%s"><span>%s</span></th>)", scope, name, name);
  };
  std::string html;
  if (labels.size() < evaluation.labels.size()) {
    absl::StrAppendFormat(&html, "<p class=\"muted\">The %d most confused of %d labels.</p>",
                          labels.size(), evaluation.labels.size());
  }
  html += R"(<div class="card scroll"><table class="matrix"><thead><tr><th></th>)";
  for (const int given : labels) html += heading(given, "col");
  html += "</tr></thead><tbody>\n";
  for (const int truth : labels) {
    absl::StrAppend(&html, "<tr>", heading(truth, "row"));
    for (const int given : labels) {
      const int images = evaluation.confusion(truth, given);
      if (images == 0) {
        html += "<td></td>";
        continue;
      }
      // The root makes rare confusions visible, and the cap keeps the figures legible.
      const double share = static_cast<double>(images) / evaluation.labels[truth].tally.support();
      absl::StrAppendFormat(&html, R"(<td%s style="--s:%.0f%%">%d</td>)",
                            truth == given ? R"( class="right")" : "", 60 * std::sqrt(share),
                            images);
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace tagbank
