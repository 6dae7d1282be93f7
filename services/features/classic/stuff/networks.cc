#include "services/features/classic/stuff/networks.h"

#include "absl/log/check.h"
#include "common/product.h"

namespace tagbank {

StuffNetworks::StuffNetworks(const Matrix& filters) {
  CHECK_EQ(filters.cols(), kStuffFilterSize);
  const Matrix units = filters.leftCols(kStuffFilterSize - 1)
                           .reshaped<Eigen::RowMajor>(filters.rows() * kStuffUnits, kUnitSize);
  weights_ = units.leftCols(kCellValues);
  biases_ = units.col(kUnitBias).transpose();
  votes_ = units.col(kUnitVote).reshaped<Eigen::RowMajor>(filters.rows(), kStuffUnits);
  offsets_ = filters.rightCols(1);
}

Matrix StuffNetworks::LogOdds(const Matrix& cells) const {
  Matrix units = MultiplyRows(cells, weights_);
  units = (units.rowwise() + biases_).cwiseMax(0);
  Matrix odds(cells.rows(), votes_.rows());
  for (Eigen::Index cell = 0; cell < odds.rows(); ++cell) {
    for (Eigen::Index i = 0; i < odds.cols(); ++i) {
      odds(cell, i) =
          units.row(cell).segment<kStuffUnits>(i * kStuffUnits).dot(votes_.row(i)) + offsets_[i];
    }
  }
  return odds;
}

}  // namespace tagbank
