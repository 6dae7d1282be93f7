// The neural Object Bank (after Li, Su, Xing and Fei-Fei 2010).
//
// An object's response map is its filter's dot product with each patch of the grid. At a scale of
// k, the map is averaged over every k x k window that fits, which leaves 15 - k positions a side.
// Each such map is then max-pooled over the spatial pyramid.
#ifndef TAGBANK_SERVICES_FEATURES_BANK_H_
#define TAGBANK_SERVICES_FEATURES_BANK_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "common/feature_layout.h"
#include "common/matrix.h"

namespace tagbank {

// Computes chosen values of a bank, and runs only the detectors that those need. Immutable.
class Bank {
 public:
  // `columns` ascend; common/feature_layout.h gives their meaning.
  Bank(const Matrix& filters, absl::Span<const uint32_t> windows,
       absl::Span<const int32_t> columns);

  // One value for each column. `peaks`, if given, receives where each was found: the top left
  // patch of its window, counted in reading order.
  std::vector<float> Extract(const Matrix& grid, std::vector<uint8_t>* peaks = nullptr) const;

  // The response map of each detector that is run, one after the other, each in reading order.
  std::vector<float> Responses(const Matrix& grid) const;

 private:
  // A value to compute, with the object counted within its block.
  struct Wanted {
    int position;
    int object;
  };
  struct Scale {
    int window;
    std::array<std::vector<Wanted>, kPyramidCells> by_cell{};
  };

  // Sets the values that `scales` want of these response maps.
  static void Pool(const Matrix& responses, const std::vector<Scale>& scales,
                   std::vector<float>& values, std::vector<uint8_t>* peaks);

  Matrix filters_;
  // Detectors are run a block at a time, so that their maps stay in cache.
  std::vector<std::vector<Scale>> scales_by_block_;
  size_t size_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BANK_H_
