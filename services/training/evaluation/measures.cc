#include "services/training/evaluation/measures.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/log/check.h"

namespace tagbank {
namespace {

std::optional<double> Ratio(int part, int whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / whole;
}

// The most that entries of `gain` sum to, with at most one from each row and column. None is
// negative. This is the Hungarian method: each row joins by the cheapest path of swaps, and prices
// keep the costs along it non-negative.
double BestMatching(Eigen::MatrixXd gain) {
  if (gain.rows() > gain.cols()) gain.transposeInPlace();
  constexpr double kFar = std::numeric_limits<double>::infinity();
  constexpr int kNobody = -1;
  const int columns = static_cast<int>(gain.cols());
  const int start = columns;  // An extra column, where the new row waits.
  std::vector<int> owner(columns + 1, kNobody);
  std::vector<double> row_price(gain.rows());
  std::vector<double> column_price(columns + 1);
  for (int row = 0; row < gain.rows(); ++row) {
    owner[start] = row;
    std::vector<double> distance(columns + 1, kFar);
    std::vector<int> previous(columns);
    std::vector<bool> reached(columns + 1);
    int at = start;
    while (owner[at] != kNobody) {
      reached[at] = true;
      int nearest = start;
      for (int column = 0; column < columns; ++column) {
        if (reached[column]) continue;
        const double cost = -gain(owner[at], column) - row_price[owner[at]] - column_price[column];
        if (cost < distance[column]) {
          distance[column] = cost;
          previous[column] = at;
        }
        if (distance[column] < distance[nearest]) nearest = column;
      }
      const double step = distance[nearest];
      for (int column = 0; column <= columns; ++column) {
        if (reached[column]) {
          row_price[owner[column]] += step;
          column_price[column] -= step;
        } else {
          distance[column] -= step;
        }
      }
      at = nearest;
    }
    for (; at != start; at = previous[at]) owner[at] = owner[previous[at]];
  }
  double sum = 0;
  for (int column = 0; column < columns; ++column) {
    if (owner[column] != kNobody) sum += gain(owner[column], column);
  }
  return sum;
}

}  // namespace

std::vector<CurvePoint> PrecisionRecallCurve(absl::Span<const float> scores,
                                             absl::Span<const int8_t> truth) {
  CHECK_EQ(scores.size(), truth.size());
  const auto positives = static_cast<double>(std::ranges::count(truth, kPresent));
  if (positives == 0) return {};
  std::vector<std::pair<float, bool>> ranked;
  ranked.reserve(scores.size());
  for (size_t i = 0; i < scores.size(); ++i) {
    if (truth[i] != kUnknown) ranked.emplace_back(scores[i], truth[i] == kPresent);
  }
  std::ranges::sort(ranked, std::greater{}, &std::pair<float, bool>::first);

  std::vector<CurvePoint> curve;
  double found = 0;
  for (size_t i = 0; i < ranked.size(); ++i) {
    if (ranked[i].second) ++found;
    if (i + 1 < ranked.size() && ranked[i + 1].first == ranked[i].first) continue;
    curve.push_back({.threshold = ranked[i].first,
                     .precision = found / static_cast<double>(i + 1),
                     .recall = found / positives});
  }
  return curve;
}

double AveragePrecision(absl::Span<const CurvePoint> curve) {
  double sum = 0;
  double recall = 0;
  for (const CurvePoint& point : curve) {
    sum += point.precision * (point.recall - recall);
    recall = point.recall;
  }
  return sum;
}

std::optional<double> AveragePrecision(absl::Span<const float> scores,
                                       absl::Span<const int8_t> truth) {
  const std::vector<CurvePoint> curve = PrecisionRecallCurve(scores, truth);
  if (curve.empty()) return std::nullopt;
  return AveragePrecision(curve);
}

std::vector<double> InterpolatedPrecision(absl::Span<const CurvePoint> curve, int steps) {
  std::vector<double> precision(steps + 1);
  double best = 0;
  auto point = curve.rbegin();
  for (int step = steps; step >= 0; --step) {
    // Equal fractions divide to the same double, where 3 * 0.1 would exceed a recall of 3 / 10.
    const double recall = static_cast<double>(step) / steps;
    for (; point != curve.rend() && point->recall >= recall; ++point) {
      best = std::max(best, point->precision);
    }
    precision[step] = best;
  }
  return precision;
}

double ElevenPointPrecision(absl::Span<const CurvePoint> curve) {
  const std::vector<double> precision = InterpolatedPrecision(curve, 10);
  return std::reduce(precision.begin(), precision.end()) / 11;
}

double BestF1(absl::Span<const float> scores, absl::Span<const int8_t> truth) {
  double best = 0;
  for (const CurvePoint& point : PrecisionRecallCurve(scores, truth)) {
    if (point.recall == 0) continue;
    best = std::max(best, 2 * point.precision * point.recall / (point.precision + point.recall));
  }
  return best;
}

void Tally::Add(bool accepted, int8_t truth) {
  if (truth == kPresent) ++(accepted ? found : missed);
  if (truth == kAbsent && accepted) ++wrong;
}

std::optional<double> Tally::Precision() const { return Ratio(found, found + wrong); }
std::optional<double> Tally::Recall() const { return Ratio(found, support()); }
std::optional<double> Tally::F1() const { return Ratio(2 * found, found + wrong + support()); }

double ExampleF(const Truth& accepted, const Truth& truth) {
  CHECK(accepted.rows() == truth.rows() && accepted.cols() == truth.cols());
  double sum = 0;
  int images = 0;
  for (int image = 0; image < truth.rows(); ++image) {
    if ((truth.row(image).array() == kUnknown).all()) continue;
    Tally tally;
    for (int label = 0; label < truth.cols(); ++label) {
      tally.Add(accepted(image, label) == kPresent, truth(image, label));
    }
    sum += tally.F1().value_or(1);
    ++images;
  }
  return images == 0 ? 0 : sum / images;
}

std::optional<double> RPrecision(absl::Span<const float> scores, absl::Span<const int8_t> truth,
                                 const Matrix& similarity) {
  CHECK_EQ(scores.size(), truth.size());
  const auto places = std::ranges::count(truth, kPresent);
  if (places == 0) return std::nullopt;
  std::vector<float> known;
  for (size_t label = 0; label < scores.size(); ++label) {
    if (truth[label] != kUnknown) known.push_back(scores[label]);
  }
  std::ranges::nth_element(known, known.begin() + (places - 1), std::greater{});
  const float last = known[places - 1];
  const auto above = std::ranges::count_if(known, [&](float score) { return score > last; });
  const double tied_share =
      static_cast<double>(places - above) / static_cast<double>(std::ranges::count(known, last));
  const auto share = [&](int label) -> double {
    if (scores[label] == last) return tied_share;
    return scores[label] > last ? 1 : 0;
  };

  double credit = 0;
  std::vector<int> wrong;
  std::vector<int> missed;
  for (int label = 0; label < std::ssize(scores); ++label) {
    if (truth[label] == kPresent) credit += share(label);
    if (truth[label] == kPresent && share(label) < 1) missed.push_back(label);
    if (truth[label] == kAbsent && share(label) > 0) wrong.push_back(label);
  }
  if (similarity.size() > 0) {
    Eigen::MatrixXd gain(wrong.size(), missed.size());
    for (int i = 0; i < gain.rows(); ++i) {
      for (int j = 0; j < gain.cols(); ++j) {
        gain(i, j) = similarity(wrong[i], missed[j]) * share(wrong[i]) * (1 - share(missed[j]));
      }
    }
    credit += BestMatching(std::move(gain));
  }
  return credit / static_cast<double>(places);
}

}  // namespace tagbank
