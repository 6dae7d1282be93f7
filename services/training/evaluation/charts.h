// The report's figures, as pieces of HTML.
#ifndef TAGBANK_SERVICES_TRAINING_EVALUATION_CHARTS_H_
#define TAGBANK_SERVICES_TRAINING_EVALUATION_CHARTS_H_

#include <string>
#include <string_view>

#include "services/training/evaluation/evaluation.h"

namespace tagbank {

// The CSS that the figures need.
std::string_view ChartStyle();

// One label's curve, small, with a dot for the model's own decisions. Some image must have it.
std::string LabelChart(const LabelResult& result);

// Every label's curve, and their mean.
std::string MeanCurveChart(const Evaluation& evaluation);

// How often a label is true, against its score.
std::string ReliabilityChart(const Evaluation& evaluation);

// The confusion matrix as a shaded table. Of many labels, it shows the most confused, and says so.
std::string ConfusionChart(const Evaluation& evaluation);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EVALUATION_CHARTS_H_
