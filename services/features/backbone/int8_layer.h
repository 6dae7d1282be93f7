#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_INT8_LAYER_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_INT8_LAYER_H_

#include "services/features/backbone/int8_linear.h"

namespace tagbank {

// One transformer layer as a single operator: int8 products, with the steps between them fused.
// Attention is in bfloat16 where the CPU has it, and else in fp32. Immutable.
class Int8Layer {
 public:
  // The norms' weights must outlive the layer; the others are copied.
  Int8Layer(const LayerWeights& weights, int tokens);

  // `state` has a row for each token, and is updated in place.
  void Run(absl::Span<float> state) const;

 private:
  // From the sums of project_ to each token's attended values.
  void Attend(Int8Linear::Sums& projected, absl::Span<float> attended) const;

  int tokens_;
  int width_;
  bool bf16_;
  NormWeights attention_norm_;
  NormWeights feed_forward_norm_;
  Int8Linear project_;  // Queries, keys and values.
  Int8Linear mix_;
  Int8Linear expand_;
  Int8Linear contract_;
  FixedProduct match_;  // One head's queries by its keys.
  FixedProduct blend_;  // One head's attention weights by its values.
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_INT8_LAYER_H_
