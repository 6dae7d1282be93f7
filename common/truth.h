#ifndef TAGBANK_COMMON_TRUTH_H_
#define TAGBANK_COMMON_TRUTH_H_

#include <Eigen/Core>
#include <cstdint>

namespace tagbank {

inline constexpr int8_t kPresent = 1;
inline constexpr int8_t kAbsent = 0;
// Nobody has said. Such a pair counts neither in training nor in a measure.
inline constexpr int8_t kUnknown = -1;

// Whether each label (a column) applies to each image (a row).
using Truth = Eigen::Matrix<int8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline int CountOf(const Truth& truth, int label, int8_t value) {
  return static_cast<int>((truth.col(label).array() == value).count());
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_TRUTH_H_
