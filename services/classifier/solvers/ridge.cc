#include "services/classifier/solvers/ridge.h"

#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

namespace tagbank {
namespace {

using Array = Eigen::ArrayXf;

// A loss's derivatives by the decision value. Where the target is 0, so are they.
struct Slopes {
  Array first;
  Array second;
};

Slopes SlopesAt(Loss loss, const Array& targets, const Array& decisions) {
  if (loss == Loss::kLogistic) {
    const Array wrong = (1 + (targets * decisions).min(50).exp()).inverse();
    return {.first = -targets * wrong, .second = targets.abs() * wrong * (1 - wrong)};
  }
  const Array shortfall = (1 - targets * decisions).max(0);
  return {.first = -2 * targets * shortfall, .second = 2 * targets.abs() * shortfall.sign()};
}

float TotalLoss(Loss loss, const Array& targets, const Array& decisions) {
  const Array margins = targets * decisions;
  if (loss == Loss::kSquaredHinge) return (targets.abs() * (1 - margins).max(0).square()).sum();
  return (targets.abs() * ((-margins).max(0) + (-margins.abs()).exp().log1p())).sum();
}

float Dot(const Array& a, const Array& b) { return (a * b).sum(); }

// Some labels, each with a problem for every fold and a last one over all images.
class LabelGroup {
 public:
  LabelGroup(const LinearProblem& problem, const WeightSpace& space, Loss loss, int first,
             int count)
      : problem_(problem),
        space_(space),
        loss_(loss),
        first_(first),
        count_(count),
        stride_(problem.fold_count + 1),
        batch_(space, loss, Targets()) {}

  void Fit(LinearFit& fit) {
    // Strengths are in units of an example's squared length. Pretrained features do best near
    // kUsual, and a label with few examples gives little evidence to move from there.
    constexpr std::array kPath = {3.0F, 1.0F, 0.3F, 0.1F, 0.03F, 0.01F, 0.003F, 0.001F};
    constexpr float kUsual = 0.1F;
    const float unit =
        static_cast<float>(problem_.features.cols()) * (loss_ == Loss::kLogistic ? 1 : 10);

    std::vector<int> open(count_);
    std::iota(open.begin(), open.end(), 0);
    std::vector<float> best(count_, std::numeric_limits<float>::infinity());
    Matrix chosen(count_, space_.size());
    for (const float relative : kPath) {
      Solve(open, relative * unit);
      const float doubt = 4 * std::pow(std::log10(relative / kUsual), 2.0F);
      std::erase_if(open, [&](int label) {
        const Array decisions = OutOfFold(label);
        const float cost = TotalLoss(loss_, TargetsOf(label), decisions) + doubt;
        if (cost >= best[label]) return true;
        best[label] = cost;
        const int whole = (label * stride_) + problem_.fold_count;
        chosen.row(label) = batch_.coordinates(whole);
        fit.bias[first_ + label] = batch_.bias(whole);
        fit.out_of_fold.col(first_ + label) = decisions;
        fit.penalties[first_ + label] = relative * unit / TargetsOf(label).abs().sum();
        return false;
      });
    }
    fit.weights.middleRows(first_, count_) = space_.ToWeights(chosen);
    for (int label = 0; label < count_; ++label) problem_.label_done();
  }

 private:
  Array TargetsOf(int label) const {
    const auto truth = problem_.truth.col(first_ + label).array();
    return (truth == kPresent).cast<float>() - (truth == kAbsent).cast<float>();
  }

  Matrix Targets() const {
    Matrix targets(count_ * stride_, problem_.truth.rows());
    for (int label = 0; label < count_; ++label) {
      targets.middleRows(label * stride_, stride_).rowwise() =
          TargetsOf(label).matrix().transpose();
      for (int image = 0; image < targets.cols(); ++image) {
        targets((label * stride_) + problem_.folds[image], image) = 0;
      }
    }
    return targets;
  }

  void Solve(const std::vector<int>& labels, float strength) {
    constexpr float kTolerance = 0.03F;
    std::vector<int> rows;
    for (const int label : labels) {
      for (int fold = 0; fold < stride_; ++fold) rows.push_back((label * stride_) + fold);
    }
    batch_.Solve(std::move(rows), strength, kTolerance);
  }

  Array OutOfFold(int label) const {
    Array decisions(problem_.truth.rows());
    for (int fold = 0; fold < problem_.fold_count; ++fold) {
      const Eigen::RowVectorXf all = batch_.Decisions((label * stride_) + fold);
      for (int image = 0; image < all.size(); ++image) {
        if (problem_.folds[image] == fold) decisions[image] = all[image];
      }
    }
    return decisions;
  }

  const LinearProblem& problem_;
  const WeightSpace& space_;
  Loss loss_;
  int first_;
  int count_;
  int stride_;
  RidgeBatch batch_;
};

}  // namespace

// What conjugate gradients carry from step to step. A vector's `mapped` form is its Values.
struct RidgeBatch::Search {
  Array direction;
  Array mapped_direction;
  Array gradient;
  float progress = 0;
  float curvature = 0;
};

// A gradient, its preconditioned form, and the Values of that.
struct RidgeBatch::Slope {
  Array gradient;
  Array descent;
  Array mapped;
};

RidgeBatch::RidgeBatch(const WeightSpace& space, Loss loss, Matrix targets)
    : space_(space),
      loss_(loss),
      targets_(std::move(targets)),
      coordinates_(Matrix::Zero(targets_.rows(), space.size())),
      values_(Matrix::Zero(targets_.rows(), targets_.cols())),
      biases_(Vector::Zero(targets_.rows())) {
  for (int row = 0; row < targets_.rows(); ++row) {
    LineSearch(row, 1, coordinates_.row(row),
               values_.row(row));  // No direction: it fits the bias alone.
  }
}

void RidgeBatch::Solve(std::vector<int> rows, float strength, float tolerance) {
  constexpr int kMaxSteps = 500;
  std::vector<Search> searches(targets_.rows());
  for (int step = 0; step < kMaxSteps && !rows.empty(); ++step) {
    Matrix slopes(rows.size(), targets_.cols());
    Vector curvatures(rows.size());
    for (int i = 0; i < slopes.rows(); ++i) {
      const Slopes at = SlopesAt(loss_, targets_.row(rows[i]), Decisions(rows[i]));
      slopes.row(i) = at.first.matrix();
      // It is held still, since conjugate directions need one preconditioner.
      if (step == 0) searches[rows[i]].curvature = at.second.mean();
      curvatures[i] = searches[rows[i]].curvature;
    }
    const Matrix gradients =
        space_.FromShares(slopes) + strength * coordinates_(rows, Eigen::placeholders::all);
    const Matrix descents = space_.Precondition(gradients, curvatures, strength);
    const Matrix mapped = space_.Values(descents);
    int i = 0;
    std::erase_if(rows, [&](int row) {
      const int at = i++;
      return !Step(row, strength, tolerance, {gradients.row(at), descents.row(at), mapped.row(at)},
                   searches[row]);
    });
  }
}

bool RidgeBatch::Step(int row, float strength, float tolerance, const Slope& slope,
                      Search& search) {
  const auto& [gradient, descent, mapped] = slope;
  const float square = space_.Dot(gradient, gradient, mapped);
  const float weight_square =
      space_.Dot(coordinates_.row(row), coordinates_.row(row), values_.row(row));
  if (square <= std::max(std::pow(tolerance * strength, 2.0F) * weight_square, 1e-10F))
    return false;

  const float progress = space_.Dot(gradient, descent, mapped);
  if (search.progress == 0) {
    search.direction = -descent;
    search.mapped_direction = -mapped;
  } else {
    // Polak and Ribiere's share of the last direction, which restarts when it turns negative.
    const float share =
        std::max(0.0F, (progress - space_.Dot(search.gradient, descent, mapped)) / search.progress);
    search.direction = share * search.direction - descent;
    search.mapped_direction = share * search.mapped_direction - mapped;
  }
  search.gradient = gradient;
  search.progress = progress;

  const float step = LineSearch(row, strength, search.direction, search.mapped_direction);
  coordinates_.row(row) += step * search.direction.matrix();
  values_.row(row) += step * search.mapped_direction.matrix();
  return step != 0;
}

// Newton's method in the two unknowns, halving a move until it lowers the objective.
float RidgeBatch::LineSearch(int row, float strength, const Array& direction, const Array& mapped) {
  const Array targets = targets_.row(row);
  const Array values = values_.row(row);
  const float linear = strength * space_.Dot(direction, coordinates_.row(row), values);
  const float quadratic = strength * space_.Dot(direction, direction, mapped);
  struct Point {
    Eigen::Vector2d at;  // The step and the bias.
    Eigen::Vector2d gradient{};
    Eigen::Matrix2d curvature{};
  };
  const auto measure = [&](const Eigen::Vector2d& at) {
    const auto step = static_cast<float>(at[0]);
    const Slopes slopes =
        SlopesAt(loss_, targets, values + step * mapped + static_cast<float>(at[1]));
    const float mixed = Dot(slopes.second, mapped);
    Point point = {.at = at};
    point.gradient << Dot(slopes.first, mapped) + linear + (step * quadratic), slopes.first.sum();
    point.curvature << Dot(slopes.second, mapped.square()) + quadratic + 1e-20, mixed, mixed,
        slopes.second.sum() + 1e-3;
    return point;
  };

  Point point = measure({0, biases_[row]});
  double first_gain = 0;
  for (int iteration = 0; iteration < 20; ++iteration) {
    Eigen::Vector2d move = -(point.curvature.inverse() * point.gradient);
    const double gain = -move.dot(point.gradient);
    if (iteration == 0) first_gain = gain;
    if (!(gain > 1e-4 * first_gain) || gain < 1e-12) break;
    // The objective is convex, so a move has not gone far wrong while the slope at its end is
    // small.
    Point next = measure(point.at + move);
    for (int halving = 0; halving < 20 && next.gradient.dot(move) > -0.5 * point.gradient.dot(move);
         ++halving) {
      move /= 2;
      next = measure(point.at + move);
    }
    point = next;
  }
  biases_[row] = static_cast<float>(point.at[1]);
  return static_cast<float>(point.at[0]);
}

LinearFit FitRidge(Loss loss, const LinearProblem& problem) {
  const int labels = static_cast<int>(problem.truth.cols());
  LinearFit fit = {.weights = Matrix(labels, problem.features.cols()),
                   .bias = Vector(labels),
                   .out_of_fold = Matrix(problem.truth.rows(), labels),
                   .penalties = std::vector<float>(labels)};
  const WeightSpace space(problem.features, problem.pool);
  // Enough labels in a group for its products to run at full speed, and few enough to stay small.
  constexpr int kLargestGroup = 24;
  const int threads = problem.pool.size();
  const int rounds = (labels + (kLargestGroup * threads) - 1) / (kLargestGroup * threads);
  const int groups = std::min(labels, rounds * threads);
  problem.pool.ParallelFor(groups, [&](int group) {
    const int first = group * labels / groups;
    LabelGroup(problem, space, loss, first, ((group + 1) * labels / groups) - first).Fit(fit);
  });
  return fit;
}

}  // namespace tagbank
