#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/cli/inspect_figures.h"
#include "clients/cli/inspect_weights.h"
#include "clients/cli/terminal.h"
#include "common/html.h"

namespace tagbank {
namespace {

constexpr int kSupporting = 12;
constexpr int kOpposing = 6;
// How many of the supporting objects get their scales and a heat map.
constexpr int kDetailed = 4;

constexpr std::string_view kStyle = R"(<style>
.weights { display: grid; grid-template-columns: fit-content(40%) minmax(6em, 24em) max-content;
  gap: 2px 12px; align-items: center; margin-bottom: 1em; overflow-wrap: anywhere }
.weights span { text-align: right; font-variant-numeric: tabular-nums }
.weights svg { width: 100%; height: 1em }
.object svg { display: block; width: 100%; margin-top: 6px }
.object text { font-size: 9px; text-anchor: middle }
pre { white-space: pre-wrap; overflow-wrap: anywhere }
</style>)";

constexpr std::string_view kGuide =
    "<p class=muted>An object's weight is the sum over its scales and places: above zero, seeing "
    "it counts for the label. The heaviest objects also have their weight at each window size, in "
    "patches, and a map of the picture at the heaviest size. Its box is one such window, where "
    "the weight is greatest.</p>";

std::string_view Colour(float weight) { return weight < 0 ? "var(--bad)" : "var(--accent)"; }

std::string ObjectBars(const LabelWeights& label) {
  std::vector<ObjectWeights> objects = label.supporting;
  objects.insert(objects.end(), label.opposing.rbegin(), label.opposing.rend());
  if (objects.empty()) return "";
  const float low = std::min(0.0F, objects.back().weight);
  const float unit = 100 / (std::max(0.0F, objects.front().weight) - low);
  std::string html = "<div class=weights>";
  for (const ObjectWeights& object : objects) {
    absl::StrAppendFormat(
        &html,
        R"(<span>%s</span><svg aria-hidden="true"><rect x="%.1f%%" width="%.1f%%" height="100%%" )"
        R"(fill="%s"/></svg><span class=muted>%+.3f</span>)",
        EscapeHtml(object.name), (std::min(0.0F, object.weight) - low) * unit,
        std::abs(object.weight) * unit, Colour(object.weight), object.weight);
  }
  return html + "</div>";
}

std::string ScaleBars(const ObjectWeights& object) {
  constexpr float kWidth = 140;
  constexpr float kHeight = 44;
  float high = 0;
  float low = 0;
  for (const ScaleWeight& scale : object.scales) {
    high = std::max(high, scale.weight);
    low = std::min(low, scale.weight);
  }
  const float unit = kHeight / (high - low);
  const float step = kWidth / static_cast<float>(object.scales.size());
  std::string svg = absl::StrFormat(
      R"svg(<svg viewBox="0 0 %g %g" role="img" aria-label="Weight by window size">)svg"
      R"svg(<path d="M0 %.1fH%g" stroke="var(--line)"/>)svg",
      kWidth, kHeight + 12, high * unit, kWidth);
  for (int i = 0; i < std::ssize(object.scales); ++i) {
    const ScaleWeight& scale = object.scales[i];
    const float middle = (static_cast<float>(i) + 0.5F) * step;
    absl::StrAppendFormat(
        &svg,
        R"(<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s" opacity="%g">)"
        R"(<title>%+.3f</title></rect><text x="%.1f" y="%g">%d</text>)",
        middle - (0.35F * step), (high - std::max(0.0F, scale.weight)) * unit, 0.7F * step,
        std::abs(scale.weight) * unit, Colour(scale.weight), i == object.top_scale ? 1 : 0.45,
        scale.weight, middle, kHeight + 10, scale.window);
  }
  return svg + "</svg>";
}

std::string HeatMap(const ObjectWeights& object) {
  if (!object.placed) return "<p class=muted>Anywhere in the picture.</p>";
  std::string svg = absl::StrFormat(
      R"(<svg viewBox="0 0 %d %d" role="img" aria-label="Weight over the picture" )"
      R"svg(shape-rendering="crispEdges" style="outline: 1px solid var(--line)">)svg",
      kGridSide, kGridSide);
  const float largest = object.heat.cwiseAbs().maxCoeff();
  for (int y = 0; y < kGridSide; ++y) {
    // Equal neighbours are drawn as one, which keeps the page small.
    for (int x = 0, end = 0; x < kGridSide; x = end) {
      const float heat = object.heat(y, x);
      end = x + 1;
      while (end < kGridSide && object.heat(y, end) == heat) ++end;
      if (heat == 0) continue;
      absl::StrAppendFormat(&svg, R"(<path d="M%d %dH%dv1H%dz" fill="%s" opacity="%.2f"/>)", x, y,
                            end, x, Colour(heat), std::abs(heat) / largest);
    }
  }
  const Area box = HottestWindow(object);
  absl::StrAppendFormat(
      &svg,
      R"svg(<path d="M%d %dH%dV%dH%dz" fill="none" stroke="var(--ink)" stroke-width=".15"/>)svg",
      box.columns.begin, box.rows.begin, box.columns.end, box.rows.end, box.columns.begin);
  return svg + "</svg>";
}

std::string Section(int index, const LabelWeights& label) {
  std::string html = absl::StrCat("<h2 id=label-", index, ">", EscapeHtml(label.name),
                                  "</h2><p class=muted>Reads ", Counted(label.objects, "object"),
                                  ".</p>", ObjectBars(label), "<div class=grid>");
  for (const ObjectWeights& object : absl::MakeSpan(label.supporting).subspan(0, kDetailed)) {
    absl::StrAppend(&html, R"(<figure class="card object"><figcaption>)", EscapeHtml(object.name),
                    "</figcaption>", ScaleBars(object), HeatMap(object), "</figure>");
  }
  return html + "</div>\n";
}

}  // namespace

std::string FiguresPage(std::string_view name, std::string_view summary, const Model& model,
                        absl::Span<const int> labels) {
  const std::string title = absl::StrCat("What ", name, " has learnt");
  std::string body = absl::StrCat(kStyle, "<h1>", EscapeHtml(title), "</h1>", kGuide, "<nav>");
  for (const int label : labels) {
    absl::StrAppend(&body, "<a href=#label-", label, ">",
                    EscapeHtml(model.manifest.labels(label).name()), "</a> · ");
  }
  body += "<a href=#model>the model</a></nav>\n";
  for (const int label : labels)
    body += Section(label, WeightsOf(model, label, kSupporting, kOpposing));
  absl::StrAppend(&body, "<h2 id=model>The model</h2><pre>", EscapeHtml(summary), "</pre>");
  return HtmlPage(title, body);
}

}  // namespace tagbank
