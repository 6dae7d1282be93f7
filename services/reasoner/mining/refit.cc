#include "services/reasoner/mining/refit.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <optional>

#include "common/pick.h"
#include "services/reasoner/joint_model.h"
#include "services/reasoner/mining/given_rules.h"
#include "services/reasoner/potentials.h"

namespace tagbank {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kSampleSize = 3000;
constexpr int kNoFold = -1;

// A kind of parameter: its prior's mean and deviation, and its range.
struct Prior {
  double mean;
  double deviation;
  double least;
  double most;
};
constexpr Prior kScale = {.mean = 1, .deviation = 0.5, .least = 0.05, .most = 10};
constexpr Prior kBias = {.mean = 0, .deviation = 3, .least = -30, .most = 30};
constexpr Prior kWeight = {.mean = 0, .deviation = 2, .least = 0, .most = Softness::kMaxWeight};

auto View(const std::vector<double>& values) {
  return VectorXd::Map(values.data(), std::ssize(values));
}

// The parameters are the scales, the biases, and the weights.
class Likelihood {
 public:
  struct Estimate {
    VectorXd at;
    // Approximates the loss's second derivatives.
    MatrixXd curvature;
  };

  Likelihood(const RuleGraph& graph, const std::vector<bool>& free, const Evidence& evidence)
      : evidence_(evidence),
        joint_(graph),
        labels_(graph.size()),
        rules_(std::ssize(free)),
        logits_(evidence.scores.transpose().cast<double>().unaryExpr(&Logit)),
        known_(WithoutBreaches(graph, evidence.truth)),
        observed_(known_.rows()) {
    std::vector<Prior> priors(labels_, kScale);
    priors.resize(2 * labels_, kBias);
    for (int i = 0; i < rules_; ++i) {
      const double weight = graph.soft()[i].weight;
      priors.push_back(
          free[i] ? kWeight
                  : Prior{.mean = weight, .deviation = 1, .least = weight, .most = weight});
    }
    const auto gather = [&](double Prior::* field) -> VectorXd {
      return VectorXd::NullaryExpr(std::ssize(priors),
                                   [&](Eigen::Index i) { return priors[i].*field; });
    };
    mean_ = gather(&Prior::mean);
    stiffness_ = gather(&Prior::deviation).array().square().inverse();
    least_ = gather(&Prior::least);
    most_ = gather(&Prior::most);
    for (int image = 0; image < known_.rows(); ++image) {
      if ((known_.row(image).array() == kUnknown).any()) continue;
      observed_[image] = Infer(PotentialsOf(image, mean_), mean_, KnownOf(image));
    }
  }

  // The prior's mean, with the images' gradients' outer products for the curvature (Berndt, Hall,
  // Hall and Hausman 1974).
  Estimate Start() const {
    MatrixXd gradients = MatrixXd::Zero(mean_.size(), known_.rows());
    for (int image = 0; image < known_.rows(); ++image) {
      AddImage(image, mean_, std::sqrt(evidence_.counts[image]), gradients.col(image));
    }
    MatrixXd curvature = gradients * gradients.transpose();
    curvature.diagonal() += stiffness_;
    return {.at = mean_, .curvature = std::move(curvature)};
  }

  // BFGS, with parameters held at their bounds while the gradient pushes them outwards.
  Estimate Solve(Estimate estimate, int left_out) const {
    auto& [at, curvature] = estimate;
    VectorXd gradient;
    double loss = Loss(at, left_out, gradient);
    for (int iteration = 0; iteration < 60; ++iteration) {
      VectorXd move = NewtonMove(estimate, gradient);
      if (-move.dot(gradient) < 0.002 * static_cast<double>(labels_)) break;
      VectorXd next_gradient;
      double next_loss = loss;
      for (int halving = 0; halving < 12 && next_loss >= loss; ++halving) {
        move = (at + move / (halving == 0 ? 1 : 2)).cwiseMax(least_).cwiseMin(most_) - at;
        next_loss = Loss(at + move, left_out, next_gradient);
      }
      if (next_loss >= loss) break;
      const VectorXd change = next_gradient - gradient;
      const VectorXd expected = curvature * move;
      if (change.dot(move) > 0) {
        curvature += (change * change.transpose() / change.dot(move)) -
                     (expected * expected.transpose() / expected.dot(move));
      }
      at = (at + move).cwiseMax(least_).cwiseMin(most_);
      loss = next_loss;
      gradient = next_gradient;
    }
    return estimate;
  }

  Vector Predict(int image, const VectorXd& at) const {
    return View(Infer(PotentialsOf(image, at), at).variables).head(labels_).cast<float>();
  }

 private:
  absl::Span<const int8_t> KnownOf(int image) const {
    return absl::MakeConstSpan(known_.row(image).data(), labels_);
  }

  VectorXd PotentialsOf(int image, const VectorXd& at) const {
    return at.head(labels_).cwiseProduct(logits_.col(image)) + at.segment(labels_, labels_);
  }

  Marginals Infer(const VectorXd& potentials, const VectorXd& at,
                  absl::Span<const int8_t> known = {}) const {
    return joint_.Infer(potentials, absl::MakeConstSpan(at).last(rules_), known);
  }

  // Adds `count` times the image's gradient, and returns as many times its loss.
  double AddImage(int image, const VectorXd& at, double count,
                  Eigen::Ref<VectorXd> gradient) const {
    const VectorXd potentials = PotentialsOf(image, at);
    const Marginals all = Infer(potentials, at);
    const std::optional<Marginals>& whole = observed_[image];
    const Marginals partial = whole ? Marginals() : Infer(potentials, at, KnownOf(image));
    const Marginals& seen = whole ? *whole : partial;
    const auto labels = View(seen.variables).head(labels_);
    const auto excess = count * (View(all.variables).head(labels_) - labels);
    gradient.head(labels_) += excess.cwiseProduct(logits_.col(image));
    gradient.segment(labels_, labels_) += excess;
    gradient.tail(rules_) += count * (View(seen.broken) - View(all.broken));
    const double log_weight =
        whole ? labels.dot(potentials) - View(seen.broken).dot(at.tail(rules_)) : seen.log_weight;
    return count * (all.log_weight - log_weight);
  }

  double Loss(const VectorXd& at, int left_out, VectorXd& gradient) const {
    gradient = stiffness_.cwiseProduct(at - mean_);
    double loss = gradient.dot(at - mean_) / 2;
    for (int image = 0; image < known_.rows(); ++image) {
      if (evidence_.folds[image] == left_out) continue;
      loss += AddImage(image, at, evidence_.counts[image], gradient);
    }
    return loss;
  }

  VectorXd NewtonMove(const Estimate& estimate, const VectorXd& gradient) const {
    std::vector<int> loose;
    for (int i = 0; i < gradient.size(); ++i) {
      const double room = gradient[i] > 0 ? estimate.at[i] - least_[i] : most_[i] - estimate.at[i];
      if (room > 1e-3) loose.push_back(i);
    }
    VectorXd move = VectorXd::Zero(gradient.size());
    const MatrixXd curvature = estimate.curvature(loose, loose);
    const VectorXd solution = curvature.ldlt().solve(gradient(loose).eval());
    move(loose) = -solution;
    return move;
  }

  const Evidence& evidence_;
  JointModel joint_;
  Eigen::Index labels_;
  Eigen::Index rules_;
  // A column for each image.
  MatrixXd logits_;
  Truth known_;
  // Where all of an image's labels are known, its marginals do not depend on the parameters.
  std::vector<std::optional<Marginals>> observed_;
  VectorXd mean_;
  VectorXd stiffness_;
  VectorXd least_;
  VectorXd most_;
};

}  // namespace

Evidence SampleOf(const Evidence& evidence, const std::vector<int>& labels) {
  const Matrix scores = evidence.scores(Eigen::placeholders::all, labels);
  const Truth truth = evidence.truth(Eigen::placeholders::all, labels);
  Vector chances = Vector::Ones(truth.rows());
  if (truth.rows() > kSampleSize) {
    // Half is spread over the images evenly, and half over the labels, by their errors.
    const Matrix errors =
        (truth.array() == kUnknown).select(0, (truth.cast<float>() - scores).array().abs()) + 1e-6F;
    const Vector blame = errors * errors.colwise().sum().cwiseInverse().transpose();
    chances = ((chances / chances.sum() + blame / blame.sum()) * (kSampleSize / 2)).cwiseMin(1);
  }
  std::vector<int> rows;
  double due = 0;
  for (int image = 0; image < truth.rows(); ++image) {
    due += chances[image];
    if (due >= static_cast<double>(rows.size() + 1)) rows.push_back(image);
  }
  return {.scores = scores(rows, Eigen::placeholders::all),
          .truth = truth(rows, Eigen::placeholders::all),
          .folds = Pick(evidence.folds, rows),
          .counts = evidence.counts(rows).cwiseQuotient(chances(rows))};
}

JointFit FitThroughRules(const RuleGraph& graph, const std::vector<bool>& free,
                         const Evidence& evidence) {
  const Likelihood likelihood(graph, free, evidence);
  const Likelihood::Estimate whole = likelihood.Solve(likelihood.Start(), kNoFold);
  const Vector at = whole.at.cast<float>();
  JointFit fit;
  for (int label = 0; label < graph.size(); ++label) {
    fit.refits.push_back({.scale = at[label], .bias = at[graph.size() + label]});
  }
  fit.weights.assign(at.end() - std::ssize(free), at.end());
  fit.held_out.resizeLike(evidence.scores);
  const int folds = std::ranges::max(evidence.folds) + 1;
  for (int fold = 0; fold < folds; ++fold) {
    const VectorXd others = likelihood.Solve(whole, fold).at;
    for (int image = 0; image < fit.held_out.rows(); ++image) {
      if (evidence.folds[image] == fold)
        fit.held_out.row(image) = likelihood.Predict(image, others);
    }
  }
  return fit;
}

}  // namespace tagbank
