// How good scores and decisions are. No measure depends on the order of its input, and a pair whose
// truth is kUnknown counts in none. Scores must not be NaN.
#ifndef TAGBANK_SERVICES_TRAINING_EVALUATION_MEASURES_H_
#define TAGBANK_SERVICES_TRAINING_EVALUATION_MEASURES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "common/matrix.h"
#include "common/truth.h"

namespace tagbank {

// What accepting every score from `threshold` up gives.
struct CurvePoint {
  float threshold = 0;
  double precision = 0;
  double recall = 0;
};

// A point for each distinct score, from the highest down. Empty without positives.
std::vector<CurvePoint> PrecisionRecallCurve(absl::Span<const float> scores,
                                             absl::Span<const int8_t> truth);

// The sum over a curve of precision times the gain in recall, as scikit-learn has it.
double AveragePrecision(absl::Span<const CurvePoint> curve);

// The same from scores. Empty without positives.
std::optional<double> AveragePrecision(absl::Span<const float> scores,
                                       absl::Span<const int8_t> truth);

// For each recall of 0, 1 / steps, ..., 1: the best precision at that recall or more.
std::vector<double> InterpolatedPrecision(absl::Span<const CurvePoint> curve, int steps);

// The mean of InterpolatedPrecision at 11 recalls, as in PASCAL VOC 2007 and ImageCLEF's MiAP.
double ElevenPointPrecision(absl::Span<const CurvePoint> curve);

// The best F1 that any threshold gives. 0 without positives.
double BestF1(absl::Span<const float> scores, absl::Span<const int8_t> truth);

// Decisions, counted against the truth. A ratio is empty where it would be 0 / 0.
struct Tally {
  void Add(bool accepted, int8_t truth);

  int support() const { return found + missed; }
  std::optional<double> Precision() const;
  std::optional<double> Recall() const;
  std::optional<double> F1() const;

  int found = 0;
  int wrong = 0;
  int missed = 0;
};

// The mean over images of 2 |accepted and true| / (|accepted| + |true|). An image that rightly gets
// no label scores 1, and one of which nothing is known is skipped. 0 if all are.
double ExampleF(const Truth& accepted, const Truth& truth);

// Of an image with R true labels, the share of its R best scores that are true. Empty if R is 0.
// Labels that tie for the last places share them evenly.
//
// `similarity`, unless empty, is a square table in [0, 1], and makes this the semantic form: wrong
// labels (rows) are paired one to one with missed ones (columns), so that their similarities sum to
// the most, and earn that sum. In a tie, a pair counts by the wrong label's share of a place times
// the share that the missed one lacks.
std::optional<double> RPrecision(absl::Span<const float> scores, absl::Span<const int8_t> truth,
                                 const Matrix& similarity = {});

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EVALUATION_MEASURES_H_
