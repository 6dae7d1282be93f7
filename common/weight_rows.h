#ifndef TAGBANK_COMMON_WEIGHT_ROWS_H_
#define TAGBANK_COMMON_WEIGHT_ROWS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/safetensors.h"

namespace tagbank {

// A matrix stored as runs of adjacent non-zero values. A dense row is one run and an object's group
// is another, so dense, group-sparse and sparse models all score through contiguous dot products.
class WeightRows {
 public:
  // Reads the tensors named `prefix`.*, which must describe a matrix of this size.
  static absl::StatusOr<WeightRows> Load(const Safetensors& file, const std::string& prefix,
                                         int rows, int width);
  void Save(const std::string& prefix, Safetensors& file) const;

  // Appends a row that has `values` from position `start` on, and zeros elsewhere.
  void AddRow(absl::Span<const float> values, int start = 0);

  int rows() const { return static_cast<int>(first_run_.size()) - 1; }
  // One past the last position that any row uses.
  int width() const { return width_; }
  int64_t non_zeros() const { return std::ssize(values_); }

  float Dot(int row, absl::Span<const float> vector) const;
  // Visits a row's non-zero values in order.
  void ForEach(int row, absl::FunctionRef<void(int position, float weight)> visit) const;

 private:
  // Row r has the runs from first_run_[r] to first_run_[r + 1]. Run i starts at position
  // run_start_[i], and has the values from first_value_[i] to first_value_[i + 1].
  std::vector<int32_t> first_run_ = {0};
  std::vector<int32_t> run_start_;
  std::vector<int32_t> first_value_ = {0};
  std::vector<float> values_;
  int width_ = 0;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_WEIGHT_ROWS_H_
