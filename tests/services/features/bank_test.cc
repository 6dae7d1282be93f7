#include "services/features/bank.h"

#include <numeric>
#include <random>

#include "tests/support/testing.h"

namespace tagbank {
namespace {

// One value, straight from its definition.
float SlowValue(const Matrix& grid, const Matrix& filters, int object, int window, int cell) {
  const int level = cell == 0 ? 1 : (cell < 5 ? 2 : 4);
  const int index = cell - ((level * level) - 1) / 3;
  const int side = kGridSide - window + 1;
  // A position belongs to each cell that its unit square overlaps.
  const auto inside = [&](int position, int part) {
    return (position + 1) * level > part * side && position * level < (part + 1) * side;
  };
  const Vector responses = grid * filters.row(object).transpose();
  const auto map = Matrix::Map(responses.data(), kGridSide, kGridSide);
  float peak = -1e30F;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      if (!inside(y, index / level) || !inside(x, index % level)) continue;
      peak = std::max(peak, map.block(y, x, window, window).mean());
    }
  }
  return peak;
}

TEST(BankTest, WholeAndPartialBanksMatchTheDefinition) {
  Matrix grid = Matrix::Random(Eigen::Index{kGridSide} * kGridSide, 8);
  // As if the backbone had merged these patches.
  for (const int patch : {1, 50, 51, 195}) grid.row(patch) = grid.row(20);
  const Matrix filters = Matrix::Random(300, 8);
  const std::vector<uint32_t> windows = {1, 4, 12, 14};
  std::vector<int32_t> all(filters.rows() * windows.size() * kPyramidCells);
  std::iota(all.begin(), all.end(), 0);
  for (const size_t kept : {size_t{1500}, size_t{20}, size_t{2}, size_t{0}}) {
    std::vector<int32_t> columns;
    std::ranges::sample(all, std::back_inserter(columns), static_cast<int>(kept),
                        std::mt19937(kept));
    const std::vector<float> values = Bank(filters, windows, columns).Extract(grid);
    ASSERT_EQ(values.size(), kept);
    for (size_t i = 0; i < kept; ++i) {
      const int map = columns[i] / 21;
      EXPECT_NEAR(
          values[i],
          SlowValue(grid, filters, map / 4, static_cast<int>(windows[map % 4]), columns[i] % 21),
          1e-5);
    }
  }
}

TEST(BankTest, EachPeakIsAWindowOfItsCellThatGivesTheValue) {
  const Matrix grid = Matrix::Random(Eigen::Index{kGridSide} * kGridSide, 8);
  const Matrix filters = Matrix::Random(3, 8);
  const std::vector<uint32_t> windows = {1, 4, 12, 14};
  // The first object is left out, so that positions and objects are renumbered.
  std::vector<int32_t> columns(2 * windows.size() * kPyramidCells);
  std::iota(columns.begin(), columns.end(), windows.size() * kPyramidCells);
  const Bank bank(filters, windows, columns);
  std::vector<uint8_t> peaks;
  const std::vector<float> values = bank.Extract(grid, &peaks);
  EXPECT_EQ(values, bank.Extract(grid));
  ASSERT_EQ(peaks.size(), columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const BankValue value = BankValueAt(columns[i], 4);
    const int window = static_cast<int>(windows[value.scale]);
    const int y = peaks[i] / kGridSide;
    const int x = peaks[i] % kGridSide;
    const Area area = CellArea(value.cell, kGridSide + 1 - window, kGridSide + 1 - window);
    ASSERT_TRUE(area.rows.begin <= y && y < area.rows.end);
    ASSERT_TRUE(area.columns.begin <= x && x < area.columns.end);
    const Vector responses = grid * filters.row(value.object).transpose();
    const auto map = Matrix::Map(responses.data(), kGridSide, kGridSide);
    EXPECT_NEAR(map.block(y, x, window, window).mean(), values[i], 1e-5);
  }
}

}  // namespace
}  // namespace tagbank
