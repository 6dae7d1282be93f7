// All the measures of one model on one data set. docs/evaluate.md defines them.
#ifndef TAGBANK_SERVICES_TRAINING_EVALUATION_EVALUATION_H_
#define TAGBANK_SERVICES_TRAINING_EVALUATION_EVALUATION_H_

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "services/training/evaluation/measures.h"
#include "services/training/evaluation/predictions.h"

namespace tagbank {

inline constexpr int kCurveSteps = 50;
inline constexpr int kReliabilityBins = 10;

struct LabelResult {
  // These three are empty if no image has the label.
  std::optional<double> average_precision;
  std::optional<double> eleven_point_precision;
  // InterpolatedPrecision, in kCurveSteps.
  std::vector<double> curve;
  Tally tally;
};

// The pairs of image and label whose scores fall in one range.
struct ReliabilityBin {
  int64_t pairs = 0;
  int64_t present = 0;
  double score_sum = 0;
};

struct Evaluation {
  Predictions predictions;
  // One for each of predictions.labels.
  std::vector<LabelResult> labels;
  // Means over the labels that some image has.
  double mean_average_precision = 0;
  double mean_eleven_point_precision = 0;
  // Means over images.
  double example_f = 0;
  double r_precision = 0;
  // The mean over the pairs of image and label whose truth is known.
  double log_loss = 0;
  // Empty without a table of similarities.
  std::optional<double> semantic_r_precision;
  // Empty unless the data is single-label.
  std::optional<double> mean_class_accuracy;
  std::optional<double> accuracy;
  // Images by true label (the row). The column is their best label if there is an `accuracy`, and
  // otherwise each label that was wrongly accepted.
  Eigen::MatrixXi confusion;
  std::array<ReliabilityBin, kReliabilityBins> reliability{};
};

// What was measured, by the names that the user knows.
struct Heading {
  std::string model;
  std::string model_digest;
  std::string data;
};

// Some image must have a label. `similarity` is as for RPrecision, and may be empty.
Evaluation Evaluate(Predictions predictions, const Matrix& similarity);

// The label with an image's highest score. Of equal ones, the first in the model, as in Annotate.
int BestLabel(const Predictions& predictions, int image);

// An image's label, if it has exactly one.
std::optional<int> OnlyLabel(const Predictions& predictions, int image);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EVALUATION_EVALUATION_H_
