// A stuff detector is a small network of its own, in one row of filters, so that detectors can be
// dropped and joined freely. The log odds that a cell x is of its class are
//
//   c + sum over units of v max(0, w.x + b)
//
// and the row holds w, b and v of each unit in turn, and then c.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_STUFF_NETWORKS_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_STUFF_NETWORKS_H_

#include "common/matrix.h"
#include "services/features/classic/stuff/cells.h"

namespace tagbank {

inline constexpr int kStuffUnits = 16;
// Positions within a unit.
inline constexpr int kUnitBias = kCellValues;
inline constexpr int kUnitVote = kCellValues + 1;
inline constexpr int kUnitSize = kCellValues + 2;
inline constexpr int kStuffFilterSize = (kStuffUnits * kUnitSize) + 1;

// Runs many detectors in one matrix product. Immutable.
class StuffNetworks {
 public:
  // `filters` has rows of kStuffFilterSize.
  explicit StuffNetworks(const Matrix& filters);

  // A row for each row of `cells`, and a column for each detector.
  Matrix LogOdds(const Matrix& cells) const;

 private:
  Matrix weights_;
  Eigen::RowVectorXf biases_;
  Matrix votes_;
  Vector offsets_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_STUFF_NETWORKS_H_
