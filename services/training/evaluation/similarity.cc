#include "services/training/evaluation/similarity.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "common/label_index.h"
#include "common/status.h"
#include "services/training/data/csv.h"

namespace tagbank {
namespace {

constexpr float kNotGiven = -1;

// With a decimal point or comma.
std::optional<float> Number(std::string_view cell) {
  float value = 0;
  if (!absl::SimpleAtof(absl::StrReplaceAll(cell, {{",", "."}}), &value)) return std::nullopt;
  return value;
}

class SimilarityReader {
 public:
  SimilarityReader(absl::Span<const SharedLabel> labels, LabelIndex index)
      : index_(std::move(index)),
        positions_(index_.size()),
        table_(Matrix::Constant(std::ssize(labels), std::ssize(labels), kNotGiven)) {
    for (int i = 0; i < std::ssize(labels); ++i) positions_[labels[i].model_index] = i;
  }

  absl::Status Read(const CsvRow& row) {
    if (std::exchange(first_row_, false) && ReadHeader(row)) return absl::OkStatus();
    const std::optional<int> label = Find(row.Cell(0));
    if (columns_.empty()) {
      if (row.cells.size() != 3) {
        return Invalid("expected two labels and a similarity, but the cells number ",
                       row.cells.size());
      }
      return Set(label, Find(row.cells[1]), row.cells[2]);
    }
    if (row.cells.size() > columns_.size() + 1) {
      return Invalid("more cells than the header, which needs one above the rows' labels too");
    }
    for (size_t i = 1; i < row.cells.size(); ++i) {
      if (!row.cells[i].empty()) RETURN_IF_ERROR(Set(label, columns_[i - 1], row.cells[i]));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Matrix> Finish() const {
    if ((table_.array() == kNotGiven).all()) {
      return Invalid("no similarity is given for any two of the labels being evaluated");
    }
    return Matrix((table_.array() == kNotGiven).select(table_.transpose(), table_).cwiseMax(0));
  }

 private:
  // False if the row is a pair.
  bool ReadHeader(const CsvRow& row) {
    const bool is_square = row.cells.size() > 3 || row.Cell(0).empty() ||
                           (!Number(row.Cell(2)) && Find(row.Cell(1)) && Find(row.Cell(2)));
    if (!is_square) return !Number(row.Cell(2)) && !(Find(row.Cell(0)) && Find(row.Cell(1)));
    for (size_t i = 1; i < row.cells.size(); ++i) columns_.push_back(Find(row.cells[i]));
    return true;
  }

  std::optional<int> Find(std::string_view name) const {
    const std::optional<int> label = index_.Find(name);
    return label ? positions_[*label] : std::nullopt;
  }

  absl::Status Set(std::optional<int> row, std::optional<int> column, std::string_view cell) {
    const float value = Number(cell).value_or(kNotGiven);
    if (!(value >= 0) || value > 1) {
      return Invalid("a similarity is a number from 0 to 1, not \"", cell, "\"");
    }
    if (row && column && row != column) {
      table_(*row, *column) = std::max(table_(*row, *column), value);
    }
    return absl::OkStatus();
  }

  LabelIndex index_;
  // Where each of the model's labels is in the table.
  std::vector<std::optional<int>> positions_;
  Matrix table_;
  bool first_row_ = true;
  // A square table's header. Empty in a list of pairs.
  std::vector<std::optional<int>> columns_;
};

}  // namespace

absl::StatusOr<Matrix> ParseSimilarity(std::string_view csv, absl::Span<const SharedLabel> labels,
                                       const v1::Manifest& manifest) {
  ASSIGN_OR_RETURN(LabelIndex index, LabelIndex::Of(manifest));
  SimilarityReader reader(labels, std::move(index));
  RETURN_IF_ERROR(ForEachCsvRow(csv, [&](const CsvRow& row) { return reader.Read(row); }));
  return reader.Finish();
}

}  // namespace tagbank
