#include "services/classifier/solvers/sparse/quadratic_model.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "absl/log/check.h"

namespace tagbank::sparse {
namespace {

// Passes between extrapolations.
constexpr int kMemory = 4;
constexpr int kMostCycles = 10;
// Keeps steps finite where a column is constant or every image is certain.
constexpr float kLeastCurvature = 1e-9;

Eigen::Map<Eigen::RowVectorXf> Flat(Matrix& matrix) { return {matrix.data(), matrix.size()}; }

}  // namespace

float* Workspace::Reserve(size_t size) {
  if (size > size_) {
    size_ = 2 * size;  // Pages that are never written cost nothing.
    values_ = hwy::AllocateAligned<float>(size_);
    CHECK(values_ != nullptr);
  }
  return values_.get();
}

QuadraticModel::QuadraticModel(const Design& design, absl::Span<const Block> blocks,
                               const Expansion& at, Penalty penalty, Workspace& workspace)
    : outputs_(at.loss.outputs()) {
  Vector kept = Vector::Zero(design.padded_images());
  const Vector roots = SampleImages(at, kept);
  const float total = roots.squaredNorm();

  int count = 0;
  int widest = 1;
  for (const Block block : blocks) {
    parts_.push_back({.rows = {.start = count, .size = block.size}, .penalty = penalty});
    count += block.size;
    widest = std::max(widest, block.size);
  }
  parts_.push_back(
      {.rows = {.start = count, .size = 1}, .penalty = {}, .curvature = total / outputs_});

  columns_ = workspace.Reserve(static_cast<size_t>(count + 1) * images_);
  means_.resize(count);
  gradient_.resize(count + 1, outputs_);
  weights_.resize(count + 1, outputs_);
  for (size_t b = 0; b < blocks.size(); ++b) {
    const Block rows = parts_[b].rows;
    const float* source = design.Columns(blocks[b]);
    float trace = 0;
    for (int j = rows.start; j < rows.start + rows.size; ++j, source += kept.size()) {
      const Moments moments =
          SampleColumn(source, kept, roots, total, columns_ + (static_cast<size_t>(j) * images_));
      means_[j] = moments.mean;
      trace += moments.squares;
    }
    // The largest eigenvalue lies between the mean of the diagonal and its sum.
    parts_[b].curvature =
        std::max(trace / std::sqrt(static_cast<float>(rows.size)) / outputs_, kLeastCurvature);
    MutableValuesOf(weights_, rows) = ValuesOf(at.weights, blocks[b]);
    MutableValuesOf(gradient_, rows) = ValuesOf(at.gradient, blocks[b]);
  }
  std::ranges::copy(roots, columns_ + (static_cast<size_t>(count) * images_));
  gradient_.topRows(count) -= means_ * at.bias_gradient.transpose();
  gradient_.row(count) = at.bias_gradient;
  // The centred bias, counted from the present bias.
  weights_.row(count) = means_.transpose() * weights_.topRows(count);

  effect_.setZero(outputs_, images_);
  per_image_.resize(outputs_, images_);
  for (Matrix* scratch : {&slope_, &trial_, &change_}) scratch->resize(widest, outputs_);
}

Vector QuadraticModel::SampleImages(const Expansion& at, Vector& kept) {
  const Eigen::RowVectorXf curvatures =
      (at.probabilities.array() * (1 - at.probabilities.array())).colwise().sum().max(1e-7F);
  const std::vector<int>& images = at.loss.images();
  const auto count = static_cast<float>(images.size());
  const float threshold = at.coarseness * curvatures(images).sum() / count;

  // Systematic sampling: the images under the threshold hand their weight on, until it is reached.
  std::vector<int> sample;
  std::vector<float> weights;
  float carried = threshold / 2;
  for (const int i : images) {
    if (curvatures[i] < threshold) {
      carried += curvatures[i];
      if (carried < threshold) continue;
      carried -= threshold;
    }
    kept[i] = 1;
    sample.push_back(i);
    weights.push_back(std::max(curvatures[i], threshold) / count);
  }

  const int size = static_cast<int>(sample.size());
  images_ = Padded(size);
  if (outputs_ > 1) {
    probabilities_.setZero(outputs_, images_);
    probabilities_.leftCols(size) = at.probabilities(Eigen::placeholders::all, sample);
    root_probabilities_.setZero(outputs_, images_);
    for (int i = 0; i < size; ++i) {
      root_probabilities_.col(i) = (probabilities_.col(i) / curvatures[sample[i]]).cwiseSqrt();
    }
  }
  weights.resize(images_);
  return AsVector(weights).cwiseSqrt();
}

void QuadraticModel::Minimize(float tolerance) {
  std::vector<int> order(parts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::minstd_rand random;
  Matrix past_weights(kMemory + 1, weights_.size());
  Matrix past_effects(kMemory + 1, effect_.size());
  for (int cycle = 0; cycle < kMostCycles; ++cycle) {
    // A fixed order is slow on correlated columns, but extrapolation needs one while it looks on.
    std::shuffle(order.begin(), order.end(), random);
    past_weights.row(0) = Flat(weights_);
    for (int pass = 1; pass <= kMemory; ++pass) {
      float violation = 0;
      for (const int index : order) {
        Part& part = parts_[index];
        const bool single = part.rows.size * outputs_ == 1;
        violation = std::max(violation, single ? DescendSingle(part) : Descend(part));
      }
      if (violation <= tolerance) return;
      past_weights.row(pass) = Flat(weights_);
      past_effects.row(pass) = Flat(effect_);
    }
    Extrapolate(past_weights, past_effects);
  }
}

float QuadraticModel::DescendSingle(const Part& part) {
  const Shape shape{.columns = 1, .images = images_, .outputs = 1};
  const float* column = columns_ + (static_cast<size_t>(part.rows.start) * images_);
  float slope = 0;
  Correlate(shape, column, effect_.data(), &slope);
  slope += gradient_(part.rows.start, 0);
  // The curvature is exact, so this is the minimum along the column.
  float& weight = weights_(part.rows.start, 0);
  const float target = weight - (slope / part.curvature);
  const float reach = (part.penalty.values + part.penalty.groups) / part.curvature;
  const float shrunk = target - std::clamp(target, -reach, reach);
  const float change = shrunk - weight;
  if (change == 0) return 0;
  weight = shrunk;
  Accumulate(shape, column, &change, effect_.data());
  return std::abs(change) * part.curvature;
}

float QuadraticModel::Descend(Part& part) {
  const Shape shape{.columns = part.rows.size, .images = images_, .outputs = outputs_};
  const float* columns = columns_ + (static_cast<size_t>(part.rows.start) * images_);
  const Block front{.start = 0, .size = part.rows.size};
  Values weights = MutableValuesOf(weights_, part.rows);
  Values slope = MutableValuesOf(slope_, front);
  Values trial = MutableValuesOf(trial_, front);
  Values change = MutableValuesOf(change_, front);

  if (outputs_ > 1) per_image_ = effect_.cwiseProduct(root_probabilities_);
  Correlate(shape, columns, (outputs_ > 1 ? per_image_ : effect_).data(), slope.data());
  slope += ValuesOf(gradient_, part.rows);
  const float violation =
      part.penalty.Violation(ValuesOf(weights_, part.rows), ValuesOf(slope_, front));

  while (true) {
    trial = weights - (slope / part.curvature);
    part.penalty.Times(1 / part.curvature).Shrink(trial);
    change = trial - weights;
    const float length = change.square().sum();
    if (length == 0) return violation;
    per_image_.setZero();
    Accumulate(shape, columns, change.data(), per_image_.data());
    if (outputs_ > 1) {
      Eigen::RowVectorXf mean = Eigen::RowVectorXf::Zero(images_);
      for (int k = 0; k < outputs_; ++k) {
        mean += per_image_.row(k).cwiseProduct(probabilities_.row(k));
      }
      per_image_ = (per_image_.rowwise() - mean).cwiseProduct(root_probabilities_);
    }
    // The step descends if the curvature along it is under twice what was assumed.
    const float met = per_image_.squaredNorm() / length;
    if (met > 1.5F * part.curvature) {
      part.curvature = met;
      continue;
    }
    if (met < part.curvature)
      part.curvature = std::max({met, 0.7F * part.curvature, kLeastCurvature});
    weights = trial;
    effect_ += per_image_;
    return violation;
  }
}

void QuadraticModel::Extrapolate(const Matrix& past_weights, const Matrix& past_effects) {
  const Matrix steps = past_weights.bottomRows(kMemory) - past_weights.topRows(kMemory);
  Eigen::MatrixXd gram = steps.lazyProduct(steps.transpose()).cast<double>();
  gram.diagonal().array() += 1e-6 * gram.trace();
  const Eigen::VectorXd solution = gram.llt().solve(Eigen::VectorXd::Ones(kMemory));
  const Vector mix = (solution / solution.sum()).cast<float>();

  // Mixing the differences from the last pass keeps rounding errors as small as they are.
  Matrix weights = weights_;
  Matrix effect = effect_;
  for (int pass = 1; pass < kMemory; ++pass) {
    Flat(weights) += mix[pass - 1] * (past_weights.row(pass) - past_weights.row(kMemory));
    Flat(effect) += mix[pass - 1] * (past_effects.row(pass) - past_effects.row(kMemory));
  }
  if (Objective(weights, effect) < Objective(weights_, effect_)) {
    weights_.swap(weights);
    effect_.swap(effect);
  }
}

double QuadraticModel::Objective(const Matrix& weights, const Matrix& effect) const {
  double sum = gradient_.cast<double>().cwiseProduct(weights.cast<double>()).sum() +
               (effect.cast<double>().squaredNorm() / 2);
  for (const Part& part : parts_) sum += part.penalty.Of(ValuesOf(weights, part.rows));
  return sum;
}

Vector QuadraticModel::BiasChange() const {
  return weights_.row(means_.size()) - (means_.transpose() * weights_.topRows(means_.size()));
}

}  // namespace tagbank::sparse
