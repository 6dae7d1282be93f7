// The two halves of a transformer's layer. Both are thread-safe; the norms' weights must outlive
// them, and the others are copied.
#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_LAYER_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_LAYER_H_

#include "services/features/backbone/linear.h"
#include "services/features/backbone/tokens.h"

namespace tagbank {

// With int8, its own products are in bfloat16 where the CPU has that.
class Attention {
 public:
  Attention(const LayerWeights& weights, Precision precision);

  // Afterwards merges the tokens, if they are more than `keep`.
  void Run(Tokens& tokens, int keep) const;

 private:
  class Operand;

  void Blend(Operand& projections, Tokens& tokens, absl::Span<float> blended) const;
  // Between the first width_ values of every two rows, relative to their mean.
  Matrix SquaredDistances(const void* rows, int count) const;

  int width_;
  bool bf16_;
  NormWeights norm_;
  NormWeights next_norm_;
  Linear project_;  // Queries, keys and values.
  Linear mix_;
  ProductsByTokens match_;    // One head's queries by its keys.
  ProductsByTokens blend_;    // One head's attention weights by its values.
  ProductsByTokens compare_;  // Whole rows by each other.
};

class FeedForward {
 public:
  FeedForward(const FeedForwardWeights& weights, Precision precision);

  void Run(Tokens& tokens) const;

 private:
  NormWeights norm_;
  Linear expand_;
  Linear contract_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_LAYER_H_
