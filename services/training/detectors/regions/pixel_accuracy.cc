#include "services/training/detectors/regions/pixel_accuracy.h"

#include <limits>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "absl/synchronization/mutex.h"
#include "common/feature_layout.h"
#include "common/status.h"
#include "services/features/classic/stuff/networks.h"
#include "services/training/detectors/regions/cell_sample.h"

namespace tagbank {
namespace {

cv::Mat1i Segment(const Matrix& odds, const std::vector<int>& labels, cv::Size size) {
  cv::Mat1i chosen(size, labels.front());
  cv::Mat1f best(size, std::numeric_limits<float>::lowest());
  cv::Mat1f map;
  for (int i = 0; i < odds.cols(); ++i) {
    Vector grid = odds.col(i);
    cv::resize(cv::Mat1f(kGridSide, kGridSide, grid.data()), map, size, 0, 0, cv::INTER_LINEAR);
    const cv::Mat better = map > best;
    chosen.setTo(labels[i], better);
    map.copyTo(best, better);
  }
  return chosen;
}

}  // namespace

absl::StatusOr<std::vector<PixelCount>> CountRightPixels(const MaskSet& set, const Matrix& filters,
                                                         const std::vector<int>& labels,
                                                         WorkerPool& pool, Reporter& reporter) {
  const StuffNetworks networks(filters);
  std::vector<PixelCount> counts(set.classes().size());
  absl::Mutex mutex;
  const auto count = [&](int /*image*/, const MaskedPicture& picture) {
    const cv::Mat1i chosen =
        Segment(networks.LogOdds(DescribeCells(picture.pixels)), labels, picture.labels.size());
    const absl::MutexLock lock(mutex);
    for (int y = 0; y < chosen.rows; ++y) {
      for (int x = 0; x < chosen.cols; ++x) {
        const int truth = picture.labels(y, x);
        if (truth < 0) continue;
        ++counts[truth].all;
        if (chosen(y, x) == truth) ++counts[truth].right;
      }
    }
  };
  RETURN_IF_ERROR(ForEachMasked(set, "testing", pool, reporter, count).status());
  return counts;
}

}  // namespace tagbank
