#include "services/features/bank.h"

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "common/product.h"

namespace tagbank {
namespace {

// Each filter's response to each patch. Patches that the backbone merged are multiplied once.
Matrix Respond(const Matrix& grid, const Matrix& filters) {
  absl::flat_hash_map<std::string_view, int> places;
  std::vector<int> distinct;
  std::vector<int> place_of_patch;
  for (int patch = 0; patch < grid.rows(); ++patch) {
    const std::string_view bytes(reinterpret_cast<const char*>(grid.row(patch).data()),
                                 grid.cols() * sizeof(float));
    const auto [place, is_new] = places.try_emplace(bytes, distinct.size());
    if (is_new) distinct.push_back(patch);
    place_of_patch.push_back(place->second);
  }
  if (std::ssize(distinct) == grid.rows()) return MultiplyRows(grid, filters);
  const auto all = Eigen::placeholders::all;
  return MultiplyRows(Matrix(grid(distinct, all)), filters)(place_of_patch, all);
}

// Maps have a row for each position and a column for each detector, so that every step below is an
// operation on whole rows. Returns the sums over all `window` x `window` squares.
Matrix WindowSums(const Matrix& maps, int window) {
  const int side = kGridSide - window + 1;
  const Eigen::Index stride = kGridSide;
  Matrix down = maps.topRows(side * stride);
  for (int y = 1; y < window; ++y) down += maps.middleRows(y * stride, side * stride);
  Matrix sums = Matrix::Zero(Eigen::Index{side} * side, maps.cols());
  for (Eigen::Index y = 0; y < side; ++y) {
    for (int x = 0; x < window; ++x) {
      sums.middleRows(y * side, side) += down.middleRows((y * stride) + x, side);
    }
  }
  return sums;
}

Eigen::RowVectorXf MaxOver(const Matrix& maps, int width, const Area& area) {
  Eigen::RowVectorXf peak = maps.row((area.rows.begin * width) + area.columns.begin);
  for (int y = area.rows.begin; y < area.rows.end; ++y) {
    for (int x = area.columns.begin; x < area.columns.end; ++x) {
      peak = peak.cwiseMax(maps.row((y * width) + x));
    }
  }
  return peak;
}

// The patch at which one detector's map is highest within `area`.
uint8_t PeakOf(const Matrix& maps, int object, int width, const Area& area) {
  static_assert(kGridSide * kGridSide <= 256);
  int best = (area.rows.begin * width) + area.columns.begin;
  for (int y = area.rows.begin; y < area.rows.end; ++y) {
    for (int x = area.columns.begin; x < area.columns.end; ++x) {
      if (maps((y * width) + x, object) > maps(best, object)) best = (y * width) + x;
    }
  }
  return static_cast<uint8_t>((best / width * kGridSide) + (best % width));
}

}  // namespace

Bank::Bank(const Matrix& filters, absl::Span<const uint32_t> windows,
           absl::Span<const int32_t> columns)
    : size_(columns.size()) {
  for (const uint32_t window : windows) scales_.push_back({.window = static_cast<int>(window)});
  std::vector<int> objects;
  for (int position = 0; position < std::ssize(columns); ++position) {
    const BankValue value = BankValueAt(columns[position], static_cast<int>(windows.size()));
    if (objects.empty() || objects.back() != value.object) objects.push_back(value.object);
    scales_[value.scale].by_cell[value.cell].push_back(
        {.position = position, .object = static_cast<int>(objects.size()) - 1});
  }
  filters_ = filters(objects, Eigen::placeholders::all);
}

std::vector<float> Bank::Extract(const Matrix& grid, std::vector<uint8_t>* peaks) const {
  std::vector<float> values(size_);
  if (peaks != nullptr) peaks->resize(size_);
  if (values.empty()) return values;
  const Matrix responses = Respond(grid, filters_);
  for (const Scale& scale : scales_) {
    const Matrix sums = WindowSums(responses, scale.window);
    const int side = kGridSide - scale.window + 1;
    const auto area = static_cast<float>(scale.window * scale.window);
    for (int cell = 0; cell < kPyramidCells; ++cell) {
      if (scale.by_cell[cell].empty()) continue;
      const Area pooled = CellArea(cell, side, side);
      const Eigen::RowVectorXf peak = MaxOver(sums, side, pooled);
      for (const Wanted& wanted : scale.by_cell[cell]) {
        values[wanted.position] = peak[wanted.object] / area;
      }
      if (peaks == nullptr) continue;
      for (const Wanted& wanted : scale.by_cell[cell]) {
        (*peaks)[wanted.position] = PeakOf(sums, wanted.object, side, pooled);
      }
    }
  }
  return values;
}

std::vector<float> Bank::Responses(const Matrix& grid) const {
  if (size_ == 0) return {};
  const Matrix maps = MultiplyRows(filters_, grid);
  return {maps.data(), maps.data() + maps.size()};
}

}  // namespace tagbank
