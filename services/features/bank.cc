#include "services/features/bank.h"

#include <algorithm>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "common/product.h"

namespace tagbank {
namespace {

constexpr int kBlockDetectors = 256;

// Patches that the backbone merged are equal, and need multiplying only once.
struct DistinctPatches {
  explicit DistinctPatches(const Matrix& grid) {
    absl::flat_hash_map<std::string_view, int> rows_by_bytes;
    std::vector<int> firsts;
    for (int patch = 0; patch < grid.rows(); ++patch) {
      const std::string_view bytes(reinterpret_cast<const char*>(grid.row(patch).data()),
                                   grid.cols() * sizeof(float));
      const auto [row, is_new] = rows_by_bytes.try_emplace(bytes, firsts.size());
      if (is_new) firsts.push_back(patch);
      row_of_patch.push_back(row->second);
    }
    rows = grid(firsts, Eigen::placeholders::all);
  }

  Matrix rows;
  std::vector<int> row_of_patch;
};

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
  static_assert(kPatches <= 256);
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
  std::vector<Scale> blank;
  for (const uint32_t window : windows) blank.push_back({.window = static_cast<int>(window)});
  std::vector<int> objects;
  for (int position = 0; position < std::ssize(columns); ++position) {
    const BankValue value = BankValueAt(columns[position], static_cast<int>(windows.size()));
    if (objects.empty() || objects.back() != value.object) objects.push_back(value.object);
    const int run = static_cast<int>(objects.size()) - 1;
    scales_by_block_.resize((run / kBlockDetectors) + 1, blank);
    scales_by_block_.back()[value.scale].by_cell[value.cell].push_back(
        {.position = position, .object = run % kBlockDetectors});
  }
  filters_ = filters(objects, Eigen::placeholders::all);
}

std::vector<float> Bank::Extract(const Matrix& grid, std::vector<uint8_t>* peaks) const {
  std::vector<float> values(size_);
  if (peaks != nullptr) peaks->resize(size_);
  const DistinctPatches patches(grid);
  Eigen::Index first = 0;
  for (const std::vector<Scale>& scales : scales_by_block_) {
    const Eigen::Index count = std::min<Eigen::Index>(kBlockDetectors, filters_.rows() - first);
    const Matrix responses = MultiplyRows(patches.rows, filters_.middleRows(first, count));
    Pool(responses(patches.row_of_patch, Eigen::placeholders::all), scales, values, peaks);
    first += count;
  }
  return values;
}

void Bank::Pool(const Matrix& responses, const std::vector<Scale>& scales,
                std::vector<float>& values, std::vector<uint8_t>* peaks) {
  for (const Scale& scale : scales) {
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
}

std::vector<float> Bank::Responses(const Matrix& grid) const {
  if (size_ == 0) return {};
  const Matrix maps = MultiplyRows(filters_, grid);
  return {maps.data(), maps.data() + maps.size()};
}

}  // namespace tagbank
