// One feature on its way through training.
#ifndef TAGBANK_SERVICES_TRAINING_PIPELINE_BLOCK_H_
#define TAGBANK_SERVICES_TRAINING_PIPELINE_BLOCK_H_

#include <optional>
#include <vector>

#include "common/model.h"
#include "services/training/pipeline/feature_set.h"

namespace tagbank {

// How much of a bank a compressed model keeps. 0 sets no limit.
struct Compression {
  // Of all the bank's values, in (0, 100].
  double values_percent = 0;
  int objects = 0;

  bool enabled() const { return values_percent > 0 || objects > 0; }
};

class Block {
 public:
  // Standardises `values`, which has a row for each image and a column for each of the feature's.
  // Scaling columns apart would change a kernel, so with a `kernel_weight` they are centred and all
  // scaled alike, until the rows' mean squared length is that weight.
  Block(FeatureChoice feature, Matrix values, std::optional<double> kernel_weight = std::nullopt);

  const FeatureChoice& feature() const { return feature_; }
  const Matrix& values() const { return values_; }
  // What a weight on the feature's own value is worth as a weight on values().
  const Vector& deviations() const { return deviations_; }

  // Where each object's columns begin, and last their end. Outside a bank, each column stands
  // alone.
  std::vector<int> GroupStarts() const;

  // Keeps the objects, and then the values, that `weights` (a row a label) make most use of. This
  // is the compression of the Object Bank paper's section 5.3.2. Only banks are compressed.
  void Compress(const Matrix& weights, const Compression& compression);

  // The model's block for `weights` on values(), less the columns that no label reads.
  FeatureBlock Finish(const Matrix& weights) const;

 private:
  FeatureChoice feature_;
  Matrix values_;
  Vector means_;
  Vector deviations_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_PIPELINE_BLOCK_H_
