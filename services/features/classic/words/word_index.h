#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_WORD_INDEX_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_WORD_INDEX_H_

#include <vector>

#include "services/features/classic/words/kernels.h"

namespace tagbank {

// Finds each descriptor's nearest word. The arithmetic is in whole numbers, so the answer is exact
// and the same on every CPU; of words that are equally near, it is the first. Thread-safe.
class WordIndex {
 public:
  // A row for each word, and at least one. Its length is a multiple of 4, up to 4,096.
  explicit WordIndex(const ByteView& words);

  // `descriptors` are as long as the words.
  std::vector<Nearest> Find(const ByteView& descriptors) const;

 private:
  WordPanels panels_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_WORD_INDEX_H_
