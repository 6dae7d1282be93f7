#include "clients/cli/table.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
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
  if (!label.accepted()) return Styled(absl::StrCat("(", label.name(), score, ")"), kFaint, colour);
  const Cell name = Styled(label.name(), kBold, colour);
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

}  // namespace

TableStyle TableStyle::ForStdout() {
  const std::optional<int> columns = TerminalColumns(STDOUT_FILENO);
  return {.columns = columns,
          .colour = columns && absl::NullSafeStringView(std::getenv("NO_COLOR")).empty()};
}

std::string Table::Row(std::string_view path,
                       const absl::StatusOr<v1::AnnotateResponse>& annotation) {
  std::string row = Printable(path);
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
