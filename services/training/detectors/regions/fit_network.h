// Fits one stuff detector, as services/features/classic/stuff/networks.h lays it out.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_FIT_NETWORK_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_FIT_NETWORK_H_

#include "absl/types/span.h"
#include "common/matrix.h"

namespace tagbank {

// What brings each value of a cell to mean 0 and deviation 1: (value - mean) * factor.
struct CellScale {
  static CellScale Of(const Matrix& cells);

  Eigen::RowVectorXf mean;
  Eigen::RowVectorXf factor;
};

// Minimises the log loss of the rows `positives` against the rows `negatives`, neither empty, with
// a fixed number of AdamW steps: the time does not grow with the data. The result reads unscaled
// cells, and depends on the arguments alone.
Eigen::RowVectorXf FitNetwork(const Matrix& cells, const CellScale& scale,
                              absl::Span<const int> positives, absl::Span<const int> negatives);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_FIT_NETWORK_H_
