// The rules file: which labels exclude each other, and which imply another.
#ifndef TAGBANK_COMMON_RULES_H_
#define TAGBANK_COMMON_RULES_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "common/reasoning_mode.h"
#include "common/yaml.h"

namespace tagbank {

// What makes a rule soft: it is usually true, and a labelling that breaks it is only less likely.
struct Softness {
  static constexpr float kMaxWeight = 30;
  static constexpr int kMaxGroup = 16;

  // The share of the pictures that the rule is about in which it holds, in (0, 1].
  float confidence = 1;
  // The number of those pictures in the training set. It is only for people.
  int support = 0;
  // Breaking the rule divides a labelling's probability by exp(weight). From 0 to kMaxWeight.
  float weight = 0;
};

// At most one of these labels is true of a picture.
struct Exclusion {
  std::vector<std::string> labels;
  // Where the rule stands in its file, from 1; 0 if it has no file.
  int line = 0;
  std::optional<Softness> soft{};
};

// Where `premise` is true of a picture, so is `conclusion`.
struct Implication {
  std::string premise;
  std::string conclusion;
  int line = 0;
  std::optional<Softness> soft{};
};

// A label's potential in joint inference, as fitted through the rules: scale * logit + bias.
struct Refit {
  // Bounds the size of both numbers.
  static constexpr float kLimit = 1000;

  std::string label;
  float scale = 1;
  float bias = 0;
  int line = 0;
};

struct Rules {
  std::vector<Exclusion> exclusive;
  std::vector<Implication> implies;
  std::vector<Refit> refits{};
  // Empty means kJoint, or that a file of added rules leaves the mode as it is.
  std::optional<ReasoningMode> mode{};
};

// Checks the file's form only; whether its labels exist is the reasoner's to say.
// Errors start with "line N: ".
absl::StatusOr<Rules> ParseRules(std::string_view yaml);

// As ParseRules. Errors name the file.
absl::StatusOr<Rules> ReadRulesFile(const fs::path& path);

// The value of an `exclusive:` key, which vocabulary files have too.
absl::StatusOr<std::vector<Exclusion>> ParseExclusions(const YamlNode& groups);

// The rules of both. Those of `base` lose their lines, so that errors blame `added`. A mode in
// `added` replaces base's, as does a soft rule or a refit for the same names.
Rules MergeRules(Rules base, const Rules& added);

// A file that ParseRules reads back, one rule a line, hard ones first. Numbers keep four digits.
std::string FormatRules(const Rules& rules);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_RULES_H_
