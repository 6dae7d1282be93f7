#include "services/training/detectors/regions/fit_network.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "common/product.h"
#include "services/features/classic/stuff/networks.h"

namespace tagbank {
namespace {

using Row = Eigen::RowVectorXf;

constexpr int kSteps = 500;
constexpr int kBatch = 256;
constexpr float kRate = 0.01F;
constexpr float kWeightDecay = 0.1F;
// The cells of one picture share their surroundings. Noise of up to this many deviations keeps a
// network from learning pictures by heart.
constexpr float kNoise = 0.6F;

// The standard's distributions differ between libraries; its engines do not.
Matrix Uniform(int rows, int columns, float limit, std::mt19937& random) {
  Matrix values(rows, columns);
  for (float& value : values.reshaped()) value = limit * ((random() * 0x1p-31F) - 1);
  return values;
}

Eigen::Map<Matrix> UnitsOf(Row& network) { return {network.data(), kStuffUnits, kUnitSize}; }

// Of the mean log loss over `batch`, whose first rows are the `positives`.
Row Gradient(Row& network, const Matrix& batch, int positives) {
  const auto units = UnitsOf(network);
  const Row biases = units.col(kUnitBias);
  const Row votes = units.col(kUnitVote);
  const Matrix active =
      (MultiplyRows(batch, units.leftCols(kCellValues)).rowwise() + biases).cwiseMax(0);
  Vector error = ((active * votes.transpose()).array() + network[kStuffFilterSize - 1]).logistic();
  error.head(positives).array() -= 1;
  error /= kBatch;
  const Matrix back = (active.array() > 0).select(error * votes, 0);

  Row gradient(kStuffFilterSize);
  UnitsOf(gradient).leftCols(kCellValues) = MultiplyColumns(back, batch);
  UnitsOf(gradient).col(kUnitBias) = back.colwise().sum();
  UnitsOf(gradient).col(kUnitVote) = active.transpose() * error;
  gradient[kStuffFilterSize - 1] = error.sum();
  return gradient;
}

}  // namespace

CellScale CellScale::Of(const Matrix& cells) {
  Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(cells.cols());
  Eigen::ArrayXd squares = sum;
  for (const auto& cell : cells.rowwise()) {
    sum += cell.transpose().array().cast<double>();
    squares += cell.transpose().array().cast<double>().square();
  }
  const Eigen::ArrayXd mean = sum / cells.rows();
  // The floor is for values that never vary, such as colour in a grey set.
  const Eigen::ArrayXd variance = (squares / cells.rows() - mean.square()).max(1e-4);
  return {.mean = mean.cast<float>(), .factor = variance.rsqrt().cast<float>()};
}

Row FitNetwork(const Matrix& cells, const CellScale& scale, absl::Span<const int> positives,
               absl::Span<const int> negatives) {
  // A batch has the data's share of positives, unless that leaves one side too few to learn from.
  const double share =
      static_cast<double>(positives.size()) / (positives.size() + negatives.size());
  const int drawn = std::clamp(static_cast<int>(share * kBatch), kBatch / 32, kBatch * 31 / 32);
  const double drawn_odds = std::log(static_cast<double>(drawn) / (kBatch - drawn));

  std::mt19937 random(1);
  const Matrix noise = Uniform(4 * kBatch, kCellValues, kNoise, random);
  Row network = Uniform(1, kStuffFilterSize, 0.1F, random);
  network[kStuffFilterSize - 1] = static_cast<float>(drawn_odds);
  Row decay = Row::Constant(kStuffFilterSize, kWeightDecay);
  UnitsOf(decay).col(kUnitBias).setZero();
  decay[kStuffFilterSize - 1] = 0;

  Row momentum = Row::Zero(kStuffFilterSize);
  Row power = momentum;
  Matrix batch(kBatch, kCellValues);
  for (int step = 1; step <= kSteps; ++step) {
    for (int i = 0; i < kBatch; ++i) {
      const absl::Span<const int> side = i < drawn ? positives : negatives;
      const auto cell = cells.row(side[random() % side.size()]);
      batch.row(i) = (cell - scale.mean).cwiseProduct(scale.factor) +
                     noise.row(static_cast<Eigen::Index>(random() % noise.rows()));
    }
    const Row gradient = Gradient(network, batch, drawn);
    momentum += 0.1F * (gradient - momentum);
    power += 0.001F * (gradient.cwiseAbs2() - power);
    const auto time = static_cast<float>(step);
    const float rate = kRate * (1 - ((time - 1) / kSteps));
    network.array() -= rate * (momentum.array() / (1 - std::pow(0.9F, time)) /
                                   ((power.array() / (1 - std::pow(0.999F, time))).sqrt() + 1e-8F) +
                               decay.array() * network.array());
  }

  // Back to unscaled cells, and to the data's own odds, which let classes be compared.
  auto units = UnitsOf(network);
  units.leftCols(kCellValues).array().rowwise() *= scale.factor.array();
  units.col(kUnitBias) -= units.leftCols(kCellValues) * scale.mean.transpose();
  network[kStuffFilterSize - 1] += static_cast<float>(std::log(share / (1 - share)) - drawn_odds);
  return network;
}

}  // namespace tagbank
