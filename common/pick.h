// Subsets by position.
#ifndef TAGBANK_COMMON_PICK_H_
#define TAGBANK_COMMON_PICK_H_

#include <Eigen/Core>
#include <vector>

namespace tagbank {

template <typename T>
std::vector<T> Pick(const std::vector<T>& items, const std::vector<int>& positions) {
  std::vector<T> picked;
  picked.reserve(positions.size());
  for (const int position : positions) picked.push_back(items[position]);
  return picked;
}

// Keeps `rows`, which ascend, without a second copy of the matrix.
template <typename Rows>
void KeepRows(const std::vector<int>& rows, Rows& matrix) {
  for (int i = 0; i < std::ssize(rows); ++i) matrix.row(i) = matrix.row(rows[i]);
  matrix.conservativeResize(std::ssize(rows), Eigen::NoChange);
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_PICK_H_
