#include "services/training/pipeline/fusion.h"

#include <Eigen/Cholesky>
#include <cmath>

namespace tagbank {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// One label's regression. Its parameters are the weights, and last the bias.
class Regression {
 public:
  Regression(const std::vector<Matrix>& sources, const Truth& truth, int label) {
    std::vector<int> known;
    for (int image = 0; image < truth.rows(); ++image) {
      if (truth(image, label) != kUnknown) known.push_back(image);
    }
    inputs_.setOnes(std::ssize(known), std::ssize(sources) + 1);
    for (int i = 0; i < std::ssize(sources); ++i) {
      inputs_.col(i) = sources[i].col(label)(known).cast<double>();
    }
    const double high = 1 - (1.0 / (CountOf(truth, label, kPresent) + 2));
    const double low = 1.0 / (CountOf(truth, label, kAbsent) + 2);
    targets_ = low + (high - low) * truth.col(label)(known).cast<double>().array();
  }

  // Newton's method, with weights at 0 held there while the gradient pushes them down.
  VectorXd Solve(const VectorXd& center, double stiffness) const {
    const Eigen::Index sources = center.size();
    const auto objective = [&](const VectorXd& at) {
      const ArrayXd logits = inputs_ * at;
      return (logits.max(0) + (-logits.abs()).exp().log1p() - targets_ * logits).sum() +
             (stiffness / 2 * (at.head(sources) - center).squaredNorm());
    };
    VectorXd at(sources + 1);
    at << center, 0;
    double value = objective(at);
    for (int iteration = 0; iteration < 100; ++iteration) {
      const ArrayXd chances = (1 + (-(inputs_ * at).array()).exp()).inverse();
      VectorXd gradient = inputs_.transpose() * (chances - targets_).matrix();
      MatrixXd curvature =
          inputs_.transpose() * (chances * (1 - chances) + 1e-9).matrix().asDiagonal() * inputs_;
      gradient.head(sources) += stiffness * (at.head(sources) - center);
      curvature.diagonal().head(sources).array() += stiffness;
      for (Eigen::Index i = 0; i < sources; ++i) {
        if (at[i] > 0 || gradient[i] < 0) continue;
        gradient[i] = 0;
        curvature.row(i).setZero();
        curvature.col(i) = VectorXd::Unit(sources + 1, i);
      }
      VectorXd move = -curvature.ldlt().solve(gradient);
      if (-move.dot(gradient) < 1e-7) break;
      for (int halving = 0; halving < 40; ++halving, move /= 2) {
        VectorXd next = at + move;
        next.head(sources) = next.head(sources).cwiseMax(0);
        if (const double lower = objective(next); lower < value) {
          at = next;
          value = lower;
          break;
        }
      }
    }
    return at;
  }

 private:
  MatrixXd inputs_;
  ArrayXd targets_;
};

}  // namespace

Matrix Fusion::Logits(const std::vector<Matrix>& sources) const {
  Matrix logits = bias.transpose().replicate(sources.front().rows(), 1);
  for (int i = 0; i < std::ssize(sources); ++i) logits += sources[i] * weights.col(i).asDiagonal();
  return logits;
}

Fusion FitFusion(const std::vector<Matrix>& sources, const Truth& truth, const Vector& usual,
                 WorkerPool& pool) {
  Fusion fusion = {.weights = usual.transpose().replicate(truth.cols(), 1),
                   .bias = Vector(truth.cols())};
  // The first rounds hold the labels loosely, so that their average can move.
  for (const double grip : {2.0, 2.0, 4.0, 12.0}) {
    const VectorXd center = fusion.weights.colwise().mean().cast<double>();
    pool.ParallelFor(static_cast<int>(truth.cols()), [&](int label) {
      const Vector solution =
          Regression(sources, truth, label).Solve(center, grip / usual.squaredNorm()).cast<float>();
      fusion.weights.row(label) = solution.head(usual.size());
      fusion.bias[label] = solution[usual.size()];
    });
  }
  return fusion;
}

float FitSharpness(const Matrix& logits, const Truth& truth) {
  // As in Platt's targets, one more image is taken to have gone the other way.
  const float doubt = 1 / static_cast<float>(truth.rows() + 2);
  const Matrix shifted = logits.colwise() - logits.rowwise().maxCoeff();
  const float wanted = ((1 - doubt) * shifted.cwiseProduct(truth.cast<float>()).sum()) +
                       (doubt * shifted.sum() / static_cast<float>(truth.cols()));
  // The loss is convex, and least where the softmax expects the logits that the truth has.
  float low = 0.01F;
  float high = 100;
  for (int halving = 0; halving < 20; ++halving) {
    const float middle = std::sqrt(low * high);
    const Matrix odds = (middle * shifted).array().exp();
    const float expected =
        odds.cwiseProduct(shifted).rowwise().sum().cwiseQuotient(odds.rowwise().sum()).sum();
    (expected < wanted ? low : high) = middle;
  }
  return low;
}

}  // namespace tagbank
