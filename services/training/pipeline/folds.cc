#include "services/training/pipeline/folds.h"

#include <algorithm>
#include <numeric>

namespace tagbank {

Folds DealFolds(const Truth& truth, absl::Span<const uint64_t> keys) {
  const int images = static_cast<int>(truth.rows());
  // Few images cannot fill five folds, and many do not need them.
  Folds folds = {.count = images < 15 || images > 10'000 ? 3 : 5,
                 .of_image = std::vector<int>(images)};

  std::vector<std::vector<int>> rare_in(images);
  std::vector<int> rarest(images, images);
  std::vector<double> rarity(truth.cols());
  for (int label = 0; label < truth.cols(); ++label) {
    const int present = CountOf(truth, label, kPresent);
    const int absent = CountOf(truth, label, kAbsent);
    const int count = std::min(present, absent);
    rarity[label] = 1.0 / std::max(count, 1);
    for (int image = 0; image < images; ++image) {
      if (truth(image, label) != (present <= absent ? kPresent : kAbsent)) continue;
      rare_in[image].push_back(label);
      rarest[image] = std::min(rarest[image], count);
    }
  }
  std::vector<int> order(images);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int image) { return std::pair(rarest[image], keys[image]); });

  // The share of each label's rare answers that a fold holds already.
  Eigen::MatrixXd shares = Eigen::MatrixXd::Zero(folds.count, truth.cols());
  Eigen::VectorXd sizes = Eigen::VectorXd::Zero(folds.count);
  for (const int image : order) {
    Eigen::VectorXd crowding = sizes * 1e-12;  // Settles ties.
    for (const int label : rare_in[image]) crowding += shares.col(label) * rarity[label];
    int fold = 0;
    crowding.minCoeff(&fold);
    folds.of_image[image] = fold;
    ++sizes[fold];
    for (const int label : rare_in[image]) shares(fold, label) += rarity[label];
  }
  return folds;
}

}  // namespace tagbank
