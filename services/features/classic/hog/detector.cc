#include "services/features/classic/hog/detector.h"

#include <algorithm>
#include <cmath>

#include "common/detectors.h"
#include "common/feature_layout.h"
#include "common/product.h"
#include "common/status.h"

namespace tagbank {
namespace {

// `value` as a whole number from 1 to `most`.
absl::StatusOr<int> Count(float value, int most, std::string_view of) {
  if (value >= 1 && value <= most && value == std::floor(value)) return static_cast<int>(value);
  return Invalid("a HOG detector has 1 to ", most, " ", of, ", not ", value);
}

absl::Status CheckFilter(const RootFilter& filter) {
  const HogMap& weights = filter.weights;
  RETURN_IF_ERROR(Count(weights.rows, kMaxFilterSide, "rows").status());
  RETURN_IF_ERROR(Count(weights.columns, kMaxFilterSide, "columns").status());
  if (weights.values.size() != weights.Index(weights.rows, 0)) {
    return Invalid("a HOG filter of ", weights.rows, "x", weights.columns, " cells needs ",
                   weights.Index(weights.rows, 0), " weights, not ", weights.values.size());
  }
  const auto in_range = [](float value) { return std::abs(value) <= kMaxFilterValue; };
  if (!in_range(filter.offset) || !std::ranges::all_of(weights.values, in_range)) {
    return Invalid("a HOG filter's weights and offset must be numbers within ", kMaxFilterValue,
                   " of zero");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<float>> PackDetector(const HogDetector& detector) {
  std::vector<float> row = {static_cast<float>(detector.components.size())};
  RETURN_IF_ERROR(Count(row[0], kHogComponents, "components").status());
  for (const RootFilter& filter : detector.components) {
    RETURN_IF_ERROR(CheckFilter(filter));
    row.push_back(filter.weights.rows);
    row.push_back(filter.weights.columns);
    row.push_back(filter.offset);
    row.insert(row.end(), filter.weights.values.begin(), filter.weights.values.end());
  }
  return row;
}

absl::StatusOr<HogDetector> UnpackDetector(absl::Span<const float> row) {
  constexpr size_t kHeader = 3;
  if (row.empty()) return Invalid("a HOG detector is cut short");
  ASSIGN_OR_RETURN(const int count, Count(row[0], kHogComponents, "components"));
  row.remove_prefix(1);
  HogDetector detector{.components = std::vector<RootFilter>(count)};
  for (RootFilter& filter : detector.components) {
    if (row.size() < kHeader) return Invalid("a HOG detector is cut short");
    ASSIGN_OR_RETURN(filter.weights.rows, Count(row[0], kMaxFilterSide, "rows"));
    ASSIGN_OR_RETURN(filter.weights.columns, Count(row[1], kMaxFilterSide, "columns"));
    filter.offset = row[2];
    const auto weights = row.subspan(kHeader, filter.weights.Index(filter.weights.rows, 0));
    filter.weights.values.assign(weights.begin(), weights.end());
    RETURN_IF_ERROR(CheckFilter(filter));
    row.remove_prefix(kHeader + weights.size());
  }
  if (std::ranges::any_of(row, [](float value) { return value != 0; })) {
    return Invalid("a HOG detector has values after its last filter");
  }
  return detector;
}

absl::StatusOr<Detectors> MakeHogDetectors(const std::vector<std::string>& names,
                                           const std::vector<HogDetector>& detectors) {
  if (names.size() != detectors.size()) {
    return Invalid("there are ", names.size(), " names for ", detectors.size(), " detectors");
  }
  Detectors bank;
  bank.spec.set_name(kHogBank);
  for (const int window : std::array<int, kHogLevels>{2, 3, 4, 6, 9, 13}) {
    for (int i = 0; i < kHogComponents; ++i) bank.spec.add_windows(window);
  }
  std::vector<std::vector<float>> rows(names.size());
  size_t longest = 0;
  for (size_t i = 0; i < names.size(); ++i) {
    bank.spec.add_objects(names[i]);
    ASSIGN_OR_RETURN(rows[i], InContext(names[i], PackDetector(detectors[i])));
    longest = std::max(longest, rows[i].size());
  }
  bank.filters.setZero(rows.size(), longest);
  for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(rows[i], &bank.filters(i, 0));
  return bank;
}

Matrix FilterResponse(const HogMap& map, const RootFilter& filter, int pad_rows, int pad_columns) {
  const HogMap& weights = filter.weights;
  const int rows = map.rows + (2 * pad_rows) - weights.rows + 1;
  const int columns = map.columns + (2 * pad_columns) - weights.columns + 1;
  if (rows < 1 || columns < 1) return {};
  Matrix response = Matrix::Constant(rows, columns, filter.offset);
  // One product per row of the filter gives each of its cells' score at each cell of the map.
  // A window's score is the sum of those, shifted.
  for (int i = 0; i < weights.rows; ++i) {
    const int top = std::max(0, pad_rows - i);
    const int height = std::min(rows, map.rows + pad_rows - i) - top;
    if (height < 1) continue;
    const Matrix scores = MultiplyRows(
        Matrix::Map(weights.At(i, 0), weights.columns, kHogChannels),
        Matrix::Map(map.At(top + i - pad_rows, 0), height * map.columns, kHogChannels));
    for (int j = 0; j < weights.columns; ++j) {
      const int left = std::max(0, pad_columns - j);
      const int width = std::min(columns, map.columns + pad_columns - j) - left;
      if (width < 1) continue;
      response.block(top, left, height, width) +=
          Matrix::Map(&scores(j, 0), height, map.columns).middleCols(left + j - pad_columns, width);
    }
  }
  return response;
}

}  // namespace tagbank
