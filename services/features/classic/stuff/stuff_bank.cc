#include "services/features/classic/stuff/stuff_bank.h"

#include <algorithm>
#include <memory>
#include <numeric>

#include "absl/log/check.h"
#include "common/status.h"
#include "services/features/bank.h"
#include "services/features/classic/stuff/networks.h"

namespace tagbank {
namespace {

// Far above what training gives, and low enough that no sum overflows.
constexpr float kMaxWeight = 1e6;

class StuffBank {
 public:
  StuffBank(const Matrix& filters, absl::Span<const uint32_t> windows, std::vector<int> objects)
      : objects_(std::move(objects)),
        per_object_(windows.size() * kPyramidCells),
        size_(filters.rows() * per_object_),
        networks_(filters(objects_, Eigen::placeholders::all)),
        // The maps are ready, so the bank's filters only hand each one on.
        pooling_(Matrix::Identity(std::ssize(objects_), std::ssize(objects_)), windows,
                 FirstColumns(objects_.size() * per_object_)) {}

  std::vector<float> Extract(const cv::Mat& rgb) const {
    std::vector<float> values(size_);
    if (objects_.empty()) return values;
    const std::vector<float> pooled =
        pooling_.Extract(networks_.LogOdds(DescribeCells(rgb)).array().logistic());
    for (size_t i = 0; i < objects_.size(); ++i) {
      std::copy_n(&pooled[i * per_object_], per_object_, &values[objects_[i] * per_object_]);
    }
    return values;
  }

 private:
  static std::vector<int32_t> FirstColumns(size_t count) {
    std::vector<int32_t> columns(count);
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
  }

  std::vector<int> objects_;  // Those that are run.
  size_t per_object_;
  size_t size_;
  StuffNetworks networks_;
  Bank pooling_;
};

}  // namespace

absl::StatusOr<PixelFeature> MakeStuffBank(const Matrix& filters,
                                           absl::Span<const uint32_t> windows,
                                           const std::vector<bool>& wanted) {
  CHECK_EQ(std::ssize(wanted), filters.rows());
  if (filters.cols() != kStuffFilterSize) {
    return Invalid("its filters have ", filters.cols(), " values each, and must have ",
                   kStuffFilterSize, "; make them again with `tagbank train-detectors`");
  }
  if (!(filters.array().abs() <= kMaxWeight).all()) {
    return Invalid("a filter is damaged: it has a value outside -", kMaxWeight, " to ", kMaxWeight);
  }
  std::vector<int> objects;
  for (int i = 0; i < std::ssize(wanted); ++i) {
    if (wanted[i]) objects.push_back(i);
  }
  return PixelFeature([bank = std::make_shared<const StuffBank>(filters, windows, objects)](
                          const cv::Mat& rgb) { return bank->Extract(rgb); });
}

}  // namespace tagbank
