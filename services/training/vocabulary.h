// The labels of a model that is made from text alone. docs/default-model.md gives the format.
#ifndef TAGBANK_SERVICES_TRAINING_VOCABULARY_H_
#define TAGBANK_SERVICES_TRAINING_VOCABULARY_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/rules.h"

namespace tagbank {

struct VocabularyLabel {
  std::string name;
  std::vector<std::string> aliases;
  // Captions of pictures that show the label. Empty means the usual ones, made from the name.
  std::vector<std::string> prompts;
  // Whether to add the correction that the calibration has fitted for a label of this name.
  bool fitted = false;
};

struct Vocabulary {
  std::vector<VocabularyLabel> labels;
  // The parents and the exclusive groups. They use the labels' names, never their aliases.
  Rules rules;
};

inline constexpr int kMaxVocabularyLabels = 10'000;

// Reads a vocabulary file, or a plain list with one label a line. Errors start with "line N: "
// where one line is at fault.
absl::StatusOr<Vocabulary> ParseVocabulary(std::string_view yaml);

// The text of models/default/vocabulary.yaml.
std::string_view DefaultVocabulary();

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_VOCABULARY_H_
