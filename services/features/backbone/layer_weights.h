// Views of a transformer's weights, as PyTorch stores them.
#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_LAYER_WEIGHTS_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_LAYER_WEIGHTS_H_

#include "absl/types/span.h"

namespace tagbank {

// The length of one attention head's queries, keys and values.
inline constexpr int kHeadSize = 64;

// y = weight x + bias, with a row of `weight` for each output.
struct LinearWeights {
  absl::Span<const float> weight;
  absl::Span<const float> bias;

  int outputs() const { return static_cast<int>(bias.size()); }
  int inputs() const { return static_cast<int>(weight.size() / bias.size()); }
};

struct NormWeights {
  absl::Span<const float> gain;
  absl::Span<const float> bias;
};

// x += contract(gelu(expand(norm(x))))
struct FeedForwardWeights {
  NormWeights norm;
  LinearWeights expand;
  LinearWeights contract;
};

// x += mix(attention(query(n), key(n), value(n))) with n = norm(x), and then the feed-forward step.
struct LayerWeights {
  NormWeights norm;
  LinearWeights query;
  LinearWeights key;
  LinearWeights value;
  LinearWeights mix;
  FeedForwardWeights feed_forward;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_LAYER_WEIGHTS_H_
