#include "services/training/evaluation/evaluation.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tagbank {
namespace {

// Of the values that exist.
class Mean {
 public:
  void Add(std::optional<double> value) {
    sum_ += value.value_or(0);
    if (value) ++count_;
  }
  double value() const { return count_ == 0 ? 0 : sum_ / count_; }

 private:
  double sum_ = 0;
  int count_ = 0;
};

absl::Span<const int8_t> TruthOf(const Predictions& predictions, int image) {
  return {predictions.truth.row(image).data(), predictions.labels.size()};
}

LabelResult MeasureLabel(const Predictions& predictions, int label) {
  const Vector scores = predictions.scores.col(label);
  const Eigen::VectorX<int8_t> truth = predictions.truth.col(label);
  LabelResult result;
  for (int image = 0; image < truth.size(); ++image) {
    result.tally.Add(predictions.accepted(image, label) == kPresent, truth[image]);
  }
  const std::vector<CurvePoint> curve = PrecisionRecallCurve(scores, truth);
  if (curve.empty()) return result;
  result.average_precision = AveragePrecision(curve);
  result.eleven_point_precision = ElevenPointPrecision(curve);
  result.curve = InterpolatedPrecision(curve, kCurveSteps);
  return result;
}

double MeanRPrecision(const Predictions& predictions, const Matrix& similarity) {
  Mean mean;
  for (int image = 0; image < predictions.truth.rows(); ++image) {
    mean.Add(RPrecision(RowOf(predictions.scores, image), TruthOf(predictions, image), similarity));
  }
  return mean.value();
}

double MeanLogLoss(const Predictions& predictions) {
  // A float cannot come much closer to 1, and one certain mistake must not make the mean infinite.
  constexpr double kLeastProbability = 1e-7;
  Mean mean;
  for (Eigen::Index i = 0; i < predictions.truth.size(); ++i) {
    if (predictions.truth(i) == kUnknown) continue;
    const double score = predictions.scores(i);
    const double right = predictions.truth(i) == kPresent ? score : 1 - score;
    mean.Add(-std::log(std::max(right, kLeastProbability)));
  }
  return mean.value();
}

void MeasureClasses(Evaluation& evaluation) {
  Eigen::MatrixXi& confusion = evaluation.confusion;
  for (int image = 0; image < evaluation.predictions.truth.rows(); ++image) {
    if (const std::optional<int> label = OnlyLabel(evaluation.predictions, image)) {
      ++confusion(*label, BestLabel(evaluation.predictions, image));
    }
  }
  if (confusion.sum() == 0) return;
  Mean mean;
  for (int label = 0; label < confusion.rows(); ++label) {
    const double images = confusion.row(label).sum();
    if (images > 0) mean.Add(confusion(label, label) / images);
  }
  evaluation.mean_class_accuracy = mean.value();
  evaluation.accuracy = static_cast<double>(confusion.trace()) / confusion.sum();
}

void CountWrongLabels(const Predictions& predictions, Eigen::MatrixXi& confusion) {
  for (int image = 0; image < predictions.truth.rows(); ++image) {
    const auto truth = predictions.truth.row(image);
    for (int label = 0; label < truth.size(); ++label) {
      if (truth[label] != kAbsent || predictions.accepted(image, label) != kPresent) continue;
      confusion.col(label) += (truth.transpose().array() == kPresent).cast<int>().matrix();
    }
  }
}

std::array<ReliabilityBin, kReliabilityBins> Reliability(const Predictions& predictions) {
  std::array<ReliabilityBin, kReliabilityBins> bins{};
  for (Eigen::Index i = 0; i < predictions.truth.size(); ++i) {
    if (predictions.truth(i) == kUnknown) continue;
    const double score = predictions.scores(i);
    ReliabilityBin& bin =
        bins[std::min(static_cast<int>(score * kReliabilityBins), kReliabilityBins - 1)];
    ++bin.pairs;
    if (predictions.truth(i) == kPresent) ++bin.present;
    bin.score_sum += score;
  }
  return bins;
}

}  // namespace

int BestLabel(const Predictions& predictions, int image) {
  const auto rank = [&](int label) {
    return std::pair(predictions.scores(image, label), -predictions.labels[label].model_index);
  };
  int best = 0;
  for (int label = 1; label < predictions.scores.cols(); ++label) {
    if (rank(label) > rank(best)) best = label;
  }
  return best;
}

std::optional<int> OnlyLabel(const Predictions& predictions, int image) {
  const absl::Span<const int8_t> truth = TruthOf(predictions, image);
  if (std::ranges::count(truth, kPresent) != 1) return std::nullopt;
  return static_cast<int>(std::ranges::find(truth, kPresent) - truth.begin());
}

Evaluation Evaluate(Predictions predictions, const Matrix& similarity) {
  const int labels = static_cast<int>(predictions.labels.size());
  Evaluation evaluation;
  Mean plain;
  Mean interpolated;
  for (int label = 0; label < labels; ++label) {
    const LabelResult& result = evaluation.labels.emplace_back(MeasureLabel(predictions, label));
    plain.Add(result.average_precision);
    interpolated.Add(result.eleven_point_precision);
  }
  evaluation.mean_average_precision = plain.value();
  evaluation.mean_eleven_point_precision = interpolated.value();
  evaluation.example_f = ExampleF(predictions.accepted, predictions.truth);
  evaluation.r_precision = MeanRPrecision(predictions, {});
  if (similarity.size() > 0) {
    evaluation.semantic_r_precision = MeanRPrecision(predictions, similarity);
  }
  evaluation.log_loss = MeanLogLoss(predictions);
  evaluation.reliability = Reliability(predictions);
  evaluation.predictions = std::move(predictions);
  evaluation.confusion.setZero(labels, labels);
  if (evaluation.predictions.single_label) MeasureClasses(evaluation);
  if (!evaluation.accuracy) CountWrongLabels(evaluation.predictions, evaluation.confusion);
  return evaluation;
}

}  // namespace tagbank
