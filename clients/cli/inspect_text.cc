#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/cli/inspect_figures.h"
#include "clients/cli/inspect_weights.h"
#include "clients/cli/terminal.h"

namespace tagbank {
namespace {

constexpr int kSupportingRows = 6;
constexpr int kOpposingRows = 3;
constexpr int kMaps = 3;
constexpr int kBarColumns = 12;
constexpr int kMinMapColumns = kGridSide + 4;

void AddLine(std::string_view line, std::string& text) {
  absl::StrAppend(&text, "  ", absl::StripTrailingAsciiWhitespace(line), "\n");
}

std::string Bar(float fraction) {
  std::string bar;
  const auto length = std::max(1L, std::lround(std::abs(fraction) * kBarColumns));
  for (int i = 0; i < length; ++i) bar += fraction > 0 ? "█" : "░";
  return Padded(bar, kBarColumns);
}

// `fraction` is in [-1, 1].
std::string_view Shade(float fraction) {
  constexpr std::array<std::string_view, 5> kShades = {" ", "░", "▒", "▓", "█"};
  const auto level = std::lround(fraction * (kShades.size() - 1));
  return level < 0 ? "-" : kShades[std::min<size_t>(level, kShades.size() - 1)];
}

std::string ObjectTable(const LabelWeights& label) {
  std::vector<ObjectWeights> objects = label.supporting;
  objects.insert(objects.end(), label.opposing.rbegin(), label.opposing.rend());
  if (objects.empty()) return "";
  int width = DisplayWidth("object");
  for (const ObjectWeights& object : objects)
    width = std::max(width, DisplayWidth(Printable(object.name)));

  std::string text;
  std::string line = absl::StrCat(Padded("object", width), "   weight ",
                                  absl::StrFormat("%*s", kBarColumns, "by window"));
  for (const ScaleWeight& scale : objects.front().scales)
    absl::StrAppendFormat(&line, " %7d", scale.window);
  AddLine(line, text);
  for (const ObjectWeights& object : objects) {
    line = absl::StrFormat("%s %+8.3f %s", Padded(Printable(object.name), width), object.weight,
                           Bar(object.weight / LargestWeight(label)));
    for (const ScaleWeight& scale : object.scales) {
      line += scale.weight == 0 ? "       ." : absl::StrFormat(" %+7.3f", scale.weight);
    }
    AddLine(line, text);
  }
  return text;
}

// A character is about twice as tall as it is wide, so it shows two rows of patches.
std::vector<std::string> HeatMapLines(const ObjectWeights& object) {
  std::string edge;
  for (int x = 0; x < kGridSide; ++x) edge += "─";
  std::vector<std::string> lines = {Printable(object.name),
                                    absl::StrCat("window ", object.scales[object.top_scale].window),
                                    absl::StrCat("┌", edge, "┐")};
  const float largest = object.heat.cwiseAbs().maxCoeff();
  for (int y = 0; y < kGridSide; y += 2) {
    std::string& line = lines.emplace_back("│");
    for (int x = 0; x < kGridSide; ++x)
      line += Shade(object.heat.block(y, x, 2, 1).mean() / largest);
    line += "│";
  }
  lines.push_back(absl::StrCat("└", edge, "┘"));
  return lines;
}

// Side by side, for the heaviest objects whose place matters.
std::string HeatMaps(const LabelWeights& label) {
  std::vector<std::string> lines;
  int maps = 0;
  for (const ObjectWeights& object : label.supporting) {
    if (!object.placed || ++maps > kMaps) continue;
    const std::vector<std::string> map = HeatMapLines(object);
    const int width = std::max(kMinMapColumns, DisplayWidth(map.front()) + 2);
    lines.resize(map.size());
    for (size_t i = 0; i < map.size(); ++i) lines[i] += Padded(map[i], width);
  }
  std::string text = lines.empty() ? "" : "\n";
  for (const std::string& line : lines) AddLine(line, text);
  return text;
}

}  // namespace

std::string FiguresText(const Model& model, absl::Span<const int> labels) {
  std::string text;
  for (const int index : labels) {
    const LabelWeights label = WeightsOf(model, index, kSupportingRows, kOpposingRows);
    absl::StrAppend(&text, "\n", Printable(label.name), " reads ", Counted(label.objects, "object"),
                    "\n", ObjectTable(label), HeatMaps(label));
  }
  return text;
}

}  // namespace tagbank
