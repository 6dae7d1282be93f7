#include "services/features/classic/words/word_index.h"

#include "absl/log/check.h"

namespace tagbank {

WordIndex::WordIndex(const ByteView& words) {
  constexpr int kWords = WordPanels::kWords;
  constexpr int kQuad = WordPanels::kQuad;
  CHECK(words.rows() > 0 && words.cols() % kQuad == 0);
  const int padded = hwy::RoundUpTo(words.rows(), kWords);
  panels_.values.resize(padded * words.cols());
  for (int slot = 0; slot < padded; ++slot) {
    // The last panel is filled with copies of the first word, which lose the tie with it.
    const auto word = words.row(slot < words.rows() ? slot : 0);
    panels_.squares.push_back(word.cast<int32_t>().squaredNorm());
    int8_t* values =
        &panels_.values[(slot / kWords * kWords * word.size()) + (slot % kWords * kQuad)];
    for (int i = 0; i < word.size(); ++i) {
      values[(i / kQuad * kQuad * kWords) + (i % kQuad)] = word[i] - WordPanels::kOffset;
    }
  }
}

std::vector<Nearest> WordIndex::Find(const ByteView& descriptors) const {
  std::vector<Nearest> nearest(descriptors.rows());
  CHECK(nearest.empty() || descriptors.cols() * panels_.squares.size() == panels_.values.size());
  SearchPanels(panels_, descriptors, absl::MakeSpan(nearest));
  return nearest;
}

}  // namespace tagbank
