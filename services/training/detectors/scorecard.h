// Whether a detector is kept, and the report that says so.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_SCORECARD_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_SCORECARD_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"

namespace tagbank {

struct Scorecard {
  bool Reaches(float min_score) const { return validation && *validation >= min_score; }

  std::string name;
  // What there was to learn from, such as "12 boxes".
  std::string examples{};
  // Empty for a class with too few examples to train and validate.
  std::optional<double> validation{};
  // Empty if the detector was dropped, or there is no test set, or the class is not in it.
  std::optional<double> test{};
};

// A line for each class, and one with the means over those kept. `measure` is such as "AP".
std::vector<std::string> ReportScores(absl::Span<const Scorecard> cards, std::string_view measure,
                                      float min_score);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_SCORECARD_H_
