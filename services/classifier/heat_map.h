// Where a picture looks like a label. At each patch,
//
//   evidence = sum over objects of weight * (response - the response to a typical patch)
//
// where an object's weight is the label's, summed over its scales and cells. So the evidence is
// what the logit would gain if a picture of typical patches were all like this one. It is smoothed
// with the kernel [1 2 1] / 4 along both sides, repeating the edges. The backbone spreads some of a
// picture's subject over all its patches, so the map's lower quartile, if positive, is taken off:
//
//   heat = evidence^2 / (evidence^2 + 2.5^2), or 0 where no evidence is left.
//
// The scale is the same for all pictures and labels: a flat or weak map stays faint.
#ifndef TAGBANK_SERVICES_CLASSIFIER_HEAT_MAP_H_
#define TAGBANK_SERVICES_CLASSIFIER_HEAT_MAP_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/model.h"

namespace tagbank {

// Makes the heat maps of a model's labels for one picture. Immutable.
class HeatMapper {
 public:
  // `block` is an `object-bank`, and must outlive the result. Fails unless `responses` are as
  // v1::FeatureVector defines them.
  static absl::StatusOr<HeatMapper> For(const FeatureBlock& block, int scales,
                                        absl::Span<const float> responses);

  // A value in [0, 1] for each patch, in reading order. Empty if the label reads no object, or
  // if its evidence overflows.
  std::vector<float> MapOf(int label) const;

 private:
  HeatMapper() = default;

  const WeightRows* weights_ = nullptr;
  // A row for each object that the model reads: its responses, less the typical one.
  Matrix excess_;
  // The row of each of the block's columns.
  std::vector<int> rows_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_HEAT_MAP_H_
