#include "services/training/data/csv.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "common/status.h"
#include "common/yaml.h"
#include "services/training/data/text.h"

namespace tagbank {
namespace {

// A tie goes to the earlier one: the later ones are more often part of a cell.
constexpr std::string_view kSeparators = "\t;,|";
constexpr int kSampleRows = 100;
// Above a spreadsheet's 16,384 columns and the limit on labels.
constexpr size_t kMaxColumns = 100'000;

// Whether a spreadsheet would take `text` for a formula, once its apostrophes are gone.
bool NeedsGuard(std::string_view text) {
  const size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos && absl::StrContains("=+-@\t\r", text[first]);
}

class Tokenizer {
 public:
  Tokenizer(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool done() const { return rest_.empty(); }

  absl::Status Read(CsvRow& row) {
    row.line = line_;
    row.cells.clear();
    do {
      if (row.cells.size() == kMaxColumns) {
        return InvalidAt(row.line, "a row has at most ", kMaxColumns, " cells");
      }
      std::string& cell = row.cells.emplace_back();
      RETURN_IF_ERROR(ReadCell(cell));
      if (cell.starts_with('\'') && NeedsGuard(cell)) cell.erase(0, 1);
    } while (Consume(separator_));
    Consume('\r');
    Consume('\n');
    ++line_;
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    return absl::OkStatus();
  }

 private:
  bool Consume(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view TakeToCellEnd() {
    const auto end = std::ranges::find_if(
        rest_, [&](char c) { return c == separator_ || c == '\n' || c == '\r'; });
    const std::string_view taken(rest_.begin(), end);
    rest_.remove_prefix(taken.size());
    return Trim(taken);
  }

  absl::Status ReadCell(std::string& cell) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!Consume('"')) {
      cell = TakeToCellEnd();
      return absl::OkStatus();
    }
    while (true) {
      const size_t quote = rest_.find('"');
      if (quote == std::string_view::npos) return InvalidAt(line_, "a quote is never closed");
      cell += rest_.substr(0, quote);
      rest_.remove_prefix(quote + 1);
      if (!Consume('"')) break;
      cell += '"';
    }
    if (!TakeToCellEnd().empty()) {
      return InvalidAt(line_, "text follows a closing quote; a quote inside quotes is doubled");
    }
    line_ += static_cast<int>(std::ranges::count(cell, '\n'));
    cell = std::string(Trim(cell));
    return absl::OkStatus();
  }

  std::string_view rest_;
  char separator_;
  int line_ = 1;
};

bool HasTwoCellsFilled(const CsvRow& row) {
  return std::ssize(row.cells) - std::ranges::count(row.cells, "") >= 2;
}

char FindSeparator(std::string_view text) {
  if (absl::StartsWithIgnoreCase(text, "sep=") && text.size() > 4 &&
      absl::StrContains(kSeparators, text[4])) {
    return text[4];
  }
  char best = ',';
  int best_count = 0;
  for (const char separator : kSeparators) {
    Tokenizer tokenizer(text, separator);
    CsvRow row;
    int count = 0;
    for (int rows = 0; rows < kSampleRows && !tokenizer.done() && tokenizer.Read(row).ok();) {
      if (!row.cells.empty()) ++rows;
      if (row.cells.size() >= 2) ++count;
    }
    if (count > best_count) {
      best = separator;
      best_count = count;
    }
  }
  return best;
}

}  // namespace

absl::Status ForEachCsvRow(std::string_view bytes,
                           absl::FunctionRef<absl::Status(const CsvRow&)> visit) {
  ASSIGN_OR_RETURN(const std::string_view text, Utf8Text(bytes));
  Tokenizer tokenizer(text, FindSeparator(text));
  CsvRow row;
  bool in_table = false;
  while (!tokenizer.done()) {
    RETURN_IF_ERROR(tokenizer.Read(row));
    in_table = in_table || HasTwoCellsFilled(row);
    if (!in_table || row.cells.empty()) continue;
    if (const absl::Status status = visit(row); !status.ok()) {
      return InContext(absl::StrCat("line ", row.line), status);
    }
  }
  if (in_table) return absl::OkStatus();
  return Invalid("no table: no row has two cells with a comma, semicolon or tab between them");
}

std::string CsvCell(std::string_view text) {
  std::string cell = absl::StrCat(NeedsGuard(text) ? "'" : "", text);
  if (cell.find_first_of(kSeparators) == std::string::npos &&
      cell.find_first_of("\"\r\n") == std::string::npos) {
    return cell;
  }
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

}  // namespace tagbank
