// An evaluation in words and figures: what the table and the report both say, and the JSON.
#ifndef TAGBANK_SERVICES_TRAINING_EVALUATION_SUMMARY_H_
#define TAGBANK_SERVICES_TRAINING_EVALUATION_SUMMARY_H_

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "services/training/evaluation/evaluation.h"

namespace tagbank {

struct Headline {
  std::string_view name;
  std::string value;
  std::string_view meaning;
};

// The overall figures that apply.
std::vector<Headline> Headlines(const Evaluation& evaluation);

// What a reader must know to judge the figures.
std::vector<std::string> Caveats(const Evaluation& evaluation);

// Three decimals, or a dash.
std::string FormatMeasure(std::optional<double> value);

// The data's name for a label, and the model's in parentheses if that is another.
std::string LabelTitle(const SharedLabel& label);

inline constexpr std::array<std::string_view, 6> kLabelColumns = {"support",   "AP",     "iAP",
                                                                  "precision", "recall", "F1"};
std::array<std::string, kLabelColumns.size()> LabelCells(const LabelResult& result);

// An entry of the confusion matrix, off its diagonal.
struct Confusion {
  int truth = 0;
  int given = 0;
  int images = 0;
};

// Those that are not zero, the commonest first.
std::vector<Confusion> Confusions(const Evaluation& evaluation);

// One line, as docs/evaluate.md describes it.
std::string EvaluationJson(const Heading& subject, const Evaluation& evaluation);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EVALUATION_SUMMARY_H_
