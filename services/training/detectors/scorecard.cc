#include "services/training/detectors/scorecard.h"

#include "absl/strings/str_format.h"

namespace tagbank {

std::vector<std::string> ReportScores(absl::Span<const Scorecard> cards, std::string_view measure,
                                      float min_score) {
  std::vector<std::string> lines;
  int kept = 0;
  int tested = 0;
  double validation = 0;
  double test = 0;
  for (const Scorecard& card : cards) {
    std::string& line = lines.emplace_back(card.name + ": " + card.examples);
    if (!card.validation) {
      line += ", skipped: too few to train and validate";
      continue;
    }
    absl::StrAppendFormat(&line, ", validation %s %.3f", measure, *card.validation);
    if (!card.Reaches(min_score)) {
      absl::StrAppendFormat(&line, ", dropped: below %g", min_score);
      continue;
    }
    ++kept;
    validation += *card.validation;
    if (card.test) {
      ++tested;
      test += *card.test;
      absl::StrAppendFormat(&line, ", test %s %.3f", measure, *card.test);
    }
    line += ", kept";
  }
  std::string& total = lines.emplace_back(absl::StrFormat("kept %d of %d", kept, cards.size()));
  if (kept > 0) {
    absl::StrAppendFormat(&total, ", mean validation %s %.3f", measure, validation / kept);
  }
  if (tested > 0) absl::StrAppendFormat(&total, ", mean test %s %.3f", measure, test / tested);
  return lines;
}

}  // namespace tagbank
