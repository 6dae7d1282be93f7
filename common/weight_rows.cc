#include "common/weight_rows.h"

#include <algorithm>

#include "common/matrix.h"
#include "common/status.h"

namespace tagbank {
namespace {

bool IsPartition(const std::vector<int32_t>& offsets, size_t total) {
  return offsets.front() == 0 && std::cmp_equal(offsets.back(), total) &&
         std::ranges::is_sorted(offsets);
}

}  // namespace

absl::StatusOr<WeightRows> WeightRows::Load(const Safetensors& file, const std::string& prefix,
                                            int rows, int width) {
  WeightRows result;
  RETURN_IF_ERROR(file.Copy(prefix + ".first_run", rows + 1, result.first_run_));
  RETURN_IF_ERROR(file.Copy(prefix + ".run_start", Safetensors::kAny, result.run_start_));
  const int64_t runs = std::ssize(result.run_start_);
  RETURN_IF_ERROR(file.Copy(prefix + ".first_value", runs + 1, result.first_value_));
  RETURN_IF_ERROR(file.Copy(prefix + ".values", Safetensors::kAny, result.values_));
  if (!IsPartition(result.first_run_, runs) ||
      !IsPartition(result.first_value_, result.values_.size()) ||
      !AsVector(result.values_).allFinite()) {
    return Invalid("the tensors ", prefix, ".* are damaged");
  }
  for (int run = 0; run < runs; ++run) {
    const int start = result.run_start_[run];
    const int length = result.first_value_[run + 1] - result.first_value_[run];
    if (start < 0 || start > width - length) return Invalid(prefix, " reach past the columns");
    result.width_ = std::max(result.width_, start + length);
  }
  return result;
}

void WeightRows::Save(const std::string& prefix, Safetensors& file) const {
  file.Add<int32_t>(prefix + ".first_run", first_run_);
  file.Add<int32_t>(prefix + ".run_start", run_start_);
  file.Add<int32_t>(prefix + ".first_value", first_value_);
  file.Add<float>(prefix + ".values", values_);
}

void WeightRows::AddRow(absl::Span<const float> values, int start) {
  for (int i = 0; i < std::ssize(values); ++i) {
    if (values[i] == 0) continue;
    if (i == 0 || values[i - 1] == 0) {
      run_start_.push_back(start + i);
      first_value_.push_back(first_value_.back());
    }
    values_.push_back(values[i]);
    ++first_value_.back();
    width_ = std::max(width_, start + i + 1);
  }
  first_run_.push_back(static_cast<int32_t>(run_start_.size()));
}

float WeightRows::Dot(int row, absl::Span<const float> vector) const {
  float sum = 0;
  for (int run = first_run_[row]; run < first_run_[row + 1]; ++run) {
    const int length = first_value_[run + 1] - first_value_[run];
    sum += AsVector(absl::MakeSpan(values_).subspan(first_value_[run], length))
               .dot(AsVector(vector.subspan(run_start_[run], length)));
  }
  return sum;
}

void WeightRows::ForEach(int row, absl::FunctionRef<void(int, float)> visit) const {
  for (int run = first_run_[row]; run < first_run_[row + 1]; ++run) {
    for (int i = first_value_[run]; i < first_value_[run + 1]; ++i) {
      visit(run_start_[run] + i - first_value_[run], values_[i]);
    }
  }
}

}  // namespace tagbank
