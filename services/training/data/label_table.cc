// CSV files. They are read three times, so that the cells are never all in memory: to find the
// images, to learn what the other columns hold, and to take the labels.
#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/label_index.h"
#include "common/status.h"
#include "common/yaml.h"
#include "services/features/image/format.h"
#include "services/training/data/csv.h"
#include "services/training/data/formats.h"
#include "services/training/data/layout.h"
#include "services/training/data/text.h"

namespace tagbank {
namespace {

// Column names, as LabelKey gives them, the likeliest first.
constexpr auto kImageNames = std::to_array<std::string_view>(
    {"image", "path", "image path", "file path", "filepath", "file", "filename", "file name",
     "image name", "image file", "images", "img", "photo", "picture", "sourcefile"});
constexpr auto kListNames = std::to_array<std::string_view>(
    {"labels", "label", "tags", "keywords", "classes", "class", "categories", "category", "tag"});
// These may hold only 0 and 1 and still be no label.
constexpr auto kBookkeepingNames = std::to_array<std::string_view>(
    {"", "#", "id", "index", "idx", "row", "no", "no.", "fold", "split", "unnamed: 0", "is valid"});

enum Cell : uint8_t { kBlank, kYes, kNo, kTick, kCross, kMinusOne, kUnsure, kOther, kCellKinds };

Cell Classify(std::string_view text) {
  static const auto& words = *new absl::flat_hash_map<std::string_view, Cell>{
      {"1", kYes},         {"+1", kYes},      {"true", kYes},   {"t", kYes},
      {"yes", kYes},       {"y", kYes},       {"wahr", kYes},   {"vrai", kYes},
      {"ja", kYes},        {"oui", kYes},     {"0", kNo},       {"false", kNo},
      {"f", kNo},          {"no", kNo},       {"n", kNo},       {"falsch", kNo},
      {"faux", kNo},       {"nein", kNo},     {"non", kNo},     {"✗", kNo},
      {"✘", kNo},          {"✓", kTick},      {"✔", kTick},     {"✅", kTick},
      {"x", kCross},       {"-1", kMinusOne}, {"?", kUnsure},   {"na", kUnsure},
      {"n/a", kUnsure},    {"#n/a", kUnsure}, {"nan", kUnsure}, {"null", kUnsure},
      {"unknown", kUnsure}};
  if (text.empty()) return kBlank;
  if (const auto found = words.find(absl::AsciiStrToLower(text)); found != words.end()) {
    return found->second;
  }
  // Such as 1.0, 0,00 and 1.0E+00, from pandas or a spreadsheet.
  double number = 0;
  if (!absl::SimpleAtod(absl::StrReplaceAll(text, {{",", "."}}), &number)) return kOther;
  if (number == 1) return kYes;
  if (number == 0) return kNo;
  return number == -1 ? kMinusOne : kOther;
}

bool NamesPicture(std::string_view cell) { return cell.contains('.') && HasPictureExtension(cell); }

struct Column {
  std::string name;
  std::string key;
  std::array<int64_t, kCellKinds> counts = {};
  int64_t pictures = 0;
  // The first cell that is kOther.
  std::string other;
  int other_line = 0;
  // If the column is one label's: that label, and what each kind of cell means.
  std::optional<int> label;
  std::array<int8_t, kCellKinds> meanings = {};

  int64_t Flags() const {
    return counts[kYes] + counts[kNo] + counts[kTick] + counts[kCross] + counts[kMinusOne];
  }
  bool IsBookkeeping() const {
    return std::ranges::count(kBookkeepingNames, key) > 0 || key.ends_with(" id");
  }
  // A stray word among flags is a slip to report, and does not make the column one of text.
  bool HoldsFlags() const { return Flags() > 0 && Flags() >= counts[kOther] && !IsBookkeeping(); }
};

class TableReader {
 public:
  TableReader(fs::path folder, DatasetBuilder& builder)
      : folder_(std::move(folder)), builder_(builder) {}

  absl::Status Read(std::string_view bytes) {
    RETURN_IF_ERROR(ForEachCsvRow(bytes, [&](const CsvRow& row) { return Survey(row); }));
    RETURN_IF_ERROR(ChooseImageColumn());
    RETURN_IF_ERROR(ForEachCsvRow(bytes, [&](const CsvRow& row) {
      return IsData(row) && !IsRemark(row) ? CountCells(row) : absl::OkStatus();
    }));
    RETURN_IF_ERROR(ChooseLabelColumns());
    return ForEachCsvRow(
        bytes, [&](const CsvRow& row) { return IsData(row) ? ReadRow(row) : absl::OkStatus(); });
  }

 private:
  // The header is the first row that names an image column, or else the row above the first
  // picture.
  absl::Status Survey(const CsvRow& row) {
    if (!header_is_settled_) {
      if (std::ranges::none_of(row.cells, NamesPicture)) {
        header_ = row;
        columns_.assign(row.cells.size(), {});
        for (size_t i = 0; i < columns_.size(); ++i) {
          columns_[i].name = row.cells[i];
          columns_[i].key = LabelKey(Trim(absl::StripPrefix(row.cells[i], "# ")));
        }
        header_is_settled_ = FindColumn(kImageNames).has_value();
        return absl::OkStatus();
      }
      if (columns_.empty()) return Invalid("expected a header such as \"image,labels\" above this");
      header_is_settled_ = true;
    }
    if (!IsData(row)) return absl::OkStatus();
    ++rows_;
    for (size_t i = 0; i < std::min(row.cells.size(), columns_.size()); ++i) {
      if (NamesPicture(row.cells[i])) ++columns_[i].pictures;
    }
    return absl::OkStatus();
  }

  absl::Status CountCells(const CsvRow& row) {
    if (row.cells.size() > columns_.size()) {
      return Invalid(Quoted(row.cells.back()), " is under no column of the header on line ",
                     header_.line, "; join labels with \"|\", and quote a cell that holds the ",
                     "separator");
    }
    ++image_rows_;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      Column& column = columns_[i];
      const Cell kind = Classify(row.cells[i]);
      if (++column.counts[kind] == 1 && kind == kOther) {
        column.other = row.cells[i];
        column.other_line = row.line;
      }
    }
    return absl::OkStatus();
  }

  // Files that were joined repeat the header.
  bool IsData(const CsvRow& row) const {
    return row.line > header_.line && row.cells != header_.cells;
  }

  // A row of totals or units, or a footnote.
  bool IsRemark(const CsvRow& row) const {
    const std::string_view name = row.Cell(image_column_);
    return name.empty() || (columns_[image_column_].pictures * 2 >= rows_ && !NamesPicture(name) &&
                            !IsFile(folder_ / PortablePath(name)));
  }

  std::optional<size_t> FindColumn(absl::Span<const std::string_view> names) const {
    for (const std::string_view name : names) {
      const auto found = std::ranges::find(columns_, name, &Column::key);
      if (found != columns_.end()) return found - columns_.begin();
    }
    return std::nullopt;
  }

  absl::Status ChooseImageColumn() {
    if (!header_is_settled_) return Invalid("no column is named \"image\" or holds picture names");
    if (rows_ == 0) return Invalid("the table has a header, but no rows");
    const std::optional<size_t> named = FindColumn(kImageNames);
    const auto fullest = std::ranges::max_element(columns_, {}, &Column::pictures);
    const bool by_name = named && (columns_[*named].pictures > 0 || fullest->pictures == 0);
    image_column_ = by_name ? *named : fullest - columns_.begin();
    return RequireOneColumnNamed(image_column_);
  }

  absl::Status ChooseLabelColumns() {
    std::vector<size_t> flags;
    std::vector<size_t> texts;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (i == image_column_ || columns_[i].IsBookkeeping()) continue;
      if (columns_[i].HoldsFlags()) {
        flags.push_back(i);
      } else if (columns_[i].counts[kOther] > 0) {
        texts.push_back(i);
      }
    }
    if (FindColumn({"scores"})) error_column_ = FindColumn({"error"});
    list_column_ = FindColumn(kListNames);
    // Among columns of flags, "tag" is a thing that a picture can show.
    if (list_column_ && flags.size() > 1 && columns_[*list_column_].HoldsFlags() &&
        columns_[*list_column_].counts[kOther] == 0) {
      list_column_.reset();
    }
    if (!list_column_ && flags.empty()) {
      if (texts.size() != 1) {
        return InvalidAt(header_.line, "no column is named \"labels\" or holds only 0 and 1");
      }
      list_column_ = texts[0];
      builder_.Note(absl::StrCat("labels are from the column ", Quoted(columns_[texts[0]].name)));
    }
    RETURN_IF_ERROR(list_column_ ? RequireOneColumnNamed(*list_column_) : DeclareLabels(flags));
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (i != image_column_ && i != list_column_ && !columns_[i].label &&
          !columns_[i].name.empty()) {
        builder_.Tally("columns not read as labels", Quoted(columns_[i].name));
      }
    }
    return absl::OkStatus();
  }

  absl::Status RequireOneColumnNamed(size_t index) const {
    const Column& column = columns_[index];
    if (column.key.empty() || std::ranges::count(columns_, column.key, &Column::key) == 1) {
      return absl::OkStatus();
    }
    return InvalidAt(header_.line, "two columns are named ", Quoted(column.name));
  }

  absl::Status DeclareLabels(absl::Span<const size_t> indices) {
    const auto anywhere = [&](Cell kind) {
      return std::ranges::any_of(indices, [&](size_t i) { return columns_[i].counts[kind] > 0; });
    };
    const bool has_no = anywhere(kNo);
    const bool has_minus_one = anywhere(kMinusOne);
    if (has_minus_one) {
      builder_.Note(has_no ? "-1 means unknown, since the table also has 0" : "-1 means absent");
    }
    for (const size_t index : indices) {
      Column& column = columns_[index];
      const auto& counts = column.counts;
      if (counts[kOther] > 0) {
        return InvalidAt(column.other_line, "the column ", Quoted(column.name), " has ",
                         Quoted(column.other), "; expected 1, 0, or ? for unknown");
      }
      ASSIGN_OR_RETURN(column.label, builder_.AddLabel(column.name));
      const bool cross_is_no = counts[kTick] > 0 && counts[kCross] > 0;
      if (cross_is_no) builder_.Tally("x beside ticks means absent in", Quoted(column.name));
      // Someone who only ticks boxes means no by a blank. Someone who writes 0 elsewhere in the
      // table would have written it here too.
      const bool only_yes = counts[kNo] + counts[kMinusOne] == 0 && !cross_is_no;
      const bool blank_is_no = only_yes && (counts[kYes] == 0 || !(has_no || has_minus_one));
      if (column.Flags() + counts[kUnsure] < image_rows_) {
        builder_.Tally(blank_is_no ? "blank means absent, as there are only ticks, in"
                                   : "blank means unknown, as absence is written out, in",
                       Quoted(column.name));
      }
      column.meanings[kBlank] = blank_is_no ? kAbsent : kUnknown;
      column.meanings[kYes] = column.meanings[kTick] = kPresent;
      column.meanings[kNo] = kAbsent;
      column.meanings[kCross] = cross_is_no ? kAbsent : kPresent;
      column.meanings[kMinusOne] = has_no ? kUnknown : kAbsent;
      column.meanings[kUnsure] = kUnknown;
      label_columns_.push_back(index);
    }
    return absl::OkStatus();
  }

  absl::Status ReadRow(const CsvRow& row) {
    const std::string_view name = row.Cell(image_column_);
    // These may be more labels for the image above, whose cell was merged with this one.
    if (name.empty() && list_column_ && !row.Cell(*list_column_).empty()) {
      return Invalid("the row names no image");
    }
    if (IsRemark(row)) {
      builder_.Tally("rows that name no picture, left out", absl::StrCat("line ", row.line));
      return absl::OkStatus();
    }
    if (error_column_ && list_column_ && !row.Cell(*error_column_).empty()) {
      builder_.Tally("rows with an error, left out", Quoted(name));
      return absl::OkStatus();
    }
    if (absl::StrContains(name, "://") || name.substr(1, 2) == ":\\" || name.substr(1, 2) == ":/") {
      return Invalid(Quoted(name), " is not on this computer; give paths relative to the CSV file");
    }
    const bool literal = !absl::StrContains(name, '\\') || IsFile(folder_ / name);
    const fs::path path = folder_ / (literal ? fs::path(name) : PortablePath(name));
    ASSIGN_OR_RETURN(const int image, builder_.AddImage(path));
    if (list_column_) return ReadList(image, row.Cell(*list_column_));
    for (const size_t index : label_columns_) {
      const Column& column = columns_[index];
      builder_.Mark(image, *column.label, column.meanings[Classify(row.Cell(index))]);
    }
    return absl::OkStatus();
  }

  absl::Status ReadList(int image, std::string_view list) {
    for (std::string_view name : absl::StrSplit(list, absl::ByAnyChar("|\r\n"))) {
      name = Trim(name);
      if (name == "?") builder_.LeaveRestUnknown(image);
      if (name == "?" || name.empty()) continue;
      int8_t value = kPresent;
      if (absl::ConsumePrefix(&name, "?")) {
        value = kUnknown;
      } else if (absl::ConsumePrefix(&name, "!")) {
        value = kAbsent;
      }
      if (name.find_first_of(",;") != std::string_view::npos) {
        builder_.Tally("read as one label, since only \"|\" joins labels", Quoted(name));
      }
      ASSIGN_OR_RETURN(const int label, builder_.AddLabel(name));
      builder_.Mark(image, label, value);
    }
    return absl::OkStatus();
  }

  fs::path folder_;
  DatasetBuilder& builder_;
  CsvRow header_;
  bool header_is_settled_ = false;
  int64_t rows_ = 0;
  int64_t image_rows_ = 0;  // Without remarks.
  std::vector<Column> columns_;
  size_t image_column_ = 0;
  // In a table from `annotate`: why a row is of no use.
  std::optional<size_t> error_column_;
  // The labels are in the one or in the others.
  std::optional<size_t> list_column_;
  std::vector<size_t> label_columns_;
};

}  // namespace

absl::Status ReadLabelTable(const fs::path& file, DatasetBuilder& builder) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, kMaxTextBytes));
  return TableReader(file.parent_path(), builder).Read(bytes);
}

}  // namespace tagbank
