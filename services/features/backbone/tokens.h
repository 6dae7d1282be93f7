// One picture's or text's way through a transformer.
#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_TOKENS_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_TOKENS_H_

#include <vector>

#include "common/matrix.h"

namespace tagbank {

struct Tokens {
  // A token for each row of `inputs`.
  explicit Tokens(Matrix inputs);

  int size() const { return static_cast<int>(state.rows()); }
  absl::Span<float> Row(int token) { return {&state(token, 0), static_cast<size_t>(state.cols())}; }

  // Merges tokens until `keep` are left, by Ward's method: those first that are alike and get
  // little attention. `distances` has the squared distance between every two.
  void Merge(int keep, Matrix distances);

  Matrix state;
  // How many inputs each token stands for. It gets that many shares of attention.
  std::vector<float> counts;
  // The attention that each has got, with the latest layers counting most.
  std::vector<float> attention;
  // The token that stands for each input.
  std::vector<int> of_input;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_TOKENS_H_
