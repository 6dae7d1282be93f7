// The rules file: which labels exclude each other, and which imply another.
#ifndef TAGBANK_COMMON_RULES_H_
#define TAGBANK_COMMON_RULES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/yaml.h"

namespace tagbank {

// At most one of these labels is true of a picture.
struct Exclusion {
  std::vector<std::string> labels;
  // Where the rule stands in its file, from 1; 0 if it has no file.
  int line = 0;
};

// Where `premise` is true of a picture, so is `conclusion`.
struct Implication {
  std::string premise;
  std::string conclusion;
  int line = 0;
};

struct Rules {
  std::vector<Exclusion> exclusive;
  std::vector<Implication> implies;
};

// Checks the file's form only; whether its labels exist is the reasoner's to say.
// Errors start with "line N: ".
absl::StatusOr<Rules> ParseRules(std::string_view yaml);

// The value of an `exclusive:` key, which vocabulary files have too.
absl::StatusOr<std::vector<Exclusion>> ParseExclusions(const YamlNode& groups);

// A file that ParseRules reads back, one rule a line.
std::string FormatRules(const Rules& rules);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_RULES_H_
