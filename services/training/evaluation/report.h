// An evaluation as one HTML page.
#ifndef TAGBANK_SERVICES_TRAINING_EVALUATION_REPORT_H_
#define TAGBANK_SERVICES_TRAINING_EVALUATION_REPORT_H_

#include <string>

#include "services/training/evaluation/evaluation.h"

namespace tagbank {

// Reads the worst mistakes' images again, for thumbnails. One that has gone is shown without.
std::string EvaluationReport(const Heading& subject, const Evaluation& evaluation);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EVALUATION_REPORT_H_
