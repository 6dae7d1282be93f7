// Tables as people and spreadsheets save them.
#ifndef TAGBANK_SERVICES_TRAINING_DATA_CSV_H_
#define TAGBANK_SERVICES_TRAINING_DATA_CSV_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace tagbank {

struct CsvRow {
  // Where the row starts, from 1.
  int line = 0;
  // Without quotes, surrounding spaces or CsvCell's apostrophe. Empty cells at the end are dropped,
  // so rows differ in length; the last cell is never empty.
  std::vector<std::string> cells;

  // Empty past the end.
  std::string_view Cell(size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

// Calls `visit` on each row, the header first, and stops at its first failure. Every failure,
// those of `visit` too, comes back with "line N: " before it.
//
// `bytes` is UTF-8, with or without a byte order mark; UTF-16 and Windows-1252 get an error that
// says how to save the file. The separator is a tab, semicolon, comma or bar: whichever splits most
// of the first rows, or the one in a "sep=" line. Empty rows are skipped, and so are titles: the
// rows above the first that has two cells filled.
absl::Status ForEachCsvRow(std::string_view bytes,
                           absl::FunctionRef<absl::Status(const CsvRow&)> visit);

// `text` as a cell that ForEachCsvRow reads back and that a spreadsheet shows as text. If it starts
// with any number of apostrophes and then one of = + - @ tab CR, it gets an apostrophe before it.
// It is quoted if it holds a quote, a line break or any of the separators.
std::string CsvCell(std::string_view text);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DATA_CSV_H_
