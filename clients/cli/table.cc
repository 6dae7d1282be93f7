#include "clients/cli/table.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "clients/cli/terminal.h"

namespace tagbank {
namespace {

constexpr int kGap = 2;
// The column moves in steps, so that names of about one length line up.
constexpr int kIndentStep = 8;
constexpr int kMaxIndent = 64;

// Terminal attributes.
constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kRed = "31";

// Text that stays on one line.
struct Cell {
  std::string text;
  int width = 0;
};

Cell Styled(std::string_view text, std::string_view attribute, bool colour) {
  const std::string shown = Printable(text);
  return {.text = colour ? absl::StrCat("\x1b[", attribute, "m", shown, "\x1b[m") : shown,
          .width = DisplayWidth(shown)};
}

Cell LabelCell(const v1::Label& label, bool colour) {
  const std::string score = absl::StrFormat(" %.2f", label.score());
  const std::string_view quote = label.typed() ? "\"" : "";
  const std::string_view mark = label.change().effect() == v1::RuleChange::EFFECT_ADDED ? "+" : "";
  const std::string text = absl::StrCat(mark, quote, label.name(), quote);
  if (!label.accepted()) return Styled(absl::StrCat("(", text, score, ")"), kFaint, colour);
  const Cell name = Styled(text, kBold, colour);
  const Cell figure = Styled(score, kFaint, colour);
  return {.text = name.text + figure.text, .width = name.width + figure.width};
}

std::vector<Cell> Cells(const absl::StatusOr<v1::AnnotateResponse>& annotation, bool colour) {
  if (!annotation.ok()) {
    return {Styled(absl::StrCat("error: ", annotation.status().message()), kRed, colour)};
  }
  if (annotation->labels().empty()) return {Styled("no labels", kFaint, colour)};
  std::vector<Cell> cells;
  for (const v1::Label& label : annotation->labels()) cells.push_back(LabelCell(label, colour));
  return cells;
}

// Such as "top left", for the third of each side that holds the region's middle.
std::string_view PlaceOf(const v1::Region& region) {
  constexpr std::array<std::string_view, 9> kPlaces = {"top left",    "top",    "top right",
                                                       "left",        "centre", "right",
                                                       "bottom left", "bottom", "bottom right"};
  const auto third = [](float from, float to) {
    return std::clamp(static_cast<int>((from + to) * 3 / 2), 0, 2);
  };
  return kPlaces[(3 * third(region.top(), region.bottom())) + third(region.left(), region.right())];
}

std::string ObjectLines(const v1::Explanation& explanation, bool colour) {
  std::vector<std::pair<std::string, const v1::ObjectContribution*>> objects;
  int width = 0;
  for (const auto* side : {&explanation.supporting(), &explanation.opposing()}) {
    for (const v1::ObjectContribution& object : *side) {
      const std::string name =
          Printable(absl::StrCat(object.absent() ? "lack of " : "", object.name()));
      width = std::max(width, DisplayWidth(name));
      objects.emplace_back(name, &object);
    }
  }
  std::string lines;
  for (const auto& [name, object] : objects) {
    absl::StrAppendFormat(&lines, "    %+6.2f  %s", object->contribution(), name);
    // Where something was least lacking would only mislead.
    if (!object->absent()) {
      const v1::Region& box = object->region();
      const std::string where =
          absl::StrFormat("window %-2d  x %.2f-%.2f  y %.2f-%.2f  %s", object->window(), box.left(),
                          box.right(), box.top(), box.bottom(), PlaceOf(box));
      lines.append(width - DisplayWidth(name) + kGap, ' ')
          .append(Styled(where, kFaint, colour).text);
    }
    lines += '\n';
  }
  return lines;
}

std::string Explained(const v1::Label& label, bool colour) {
  const v1::Explanation& explanation = label.explanation();
  std::string sum =
      absl::StrFormat("logit %.2f = baseline %.2f", explanation.logit(), explanation.baseline());
  for (const v1::FeatureContribution& feature : explanation.features()) {
    absl::StrAppendFormat(&sum, " %c %s %.2f", feature.contribution() < 0 ? '-' : '+',
                          feature.name(), std::abs(feature.contribution()));
  }
  std::string text = absl::StrCat("  ", LabelCell(label, colour).text, "  ",
                                  Styled(sum, kFaint, colour).text, "\n");
  text += ObjectLines(explanation, colour);
  if (label.has_change()) {
    absl::StrAppendFormat(&text, "    %.2f before the rule: %s\n", label.change().score_before(),
                          Printable(label.change().rule()));
  }
  return text;
}

}  // namespace

TableStyle TableStyle::ForStdout() {
  const std::optional<int> columns = TerminalColumns(STDOUT_FILENO);
  return {.columns = columns,
          .colour = columns && absl::NullSafeStringView(std::getenv("NO_COLOR")).empty()};
}

std::string Table::Row(std::string_view path,
                       const absl::StatusOr<v1::AnnotateResponse>& annotation) {
  std::string row = Printable(path);
  if (annotation.ok() && std::ranges::any_of(annotation->labels(), &v1::Label::has_explanation)) {
    row += '\n';
    for (const v1::Label& label : annotation->labels()) row += Explained(label, style_.colour);
    return row;
  }
  int used = DisplayWidth(row);
  const int wanted = (used + kGap + kIndentStep - 1) / kIndentStep * kIndentStep;
  const bool fits = wanted <= (style_.columns ? *style_.columns / 2 : kMaxIndent);
  if (fits) indent_ = std::max(indent_, wanted);
  // On a terminal, a path too long for the column has its labels under it.
  const int indent = fits ? indent_ : std::max(indent_, kGap);
  bool must_break = !fits;

  for (const Cell& cell : Cells(annotation, style_.colour)) {
    int start = std::max(indent, used + kGap);
    if (style_.columns && (must_break || (start > indent && start + cell.width > style_.columns))) {
      row += '\n';
      used = 0;
      start = indent;
      must_break = false;
    }
    row.append(start - used, ' ').append(cell.text);
    used = start + cell.width;
  }
  return row + '\n';
}

}  // namespace tagbank
