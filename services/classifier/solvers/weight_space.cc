#include "services/classifier/solvers/weight_space.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>

#include "common/product.h"

namespace tagbank {

WeightSpace::WeightSpace(const Matrix& features, WorkerPool& pool) : features_(features) {
  const Eigen::Index size = features.rows();
  if (size > features.cols()) {
    FindAxes();
    return;
  }
  constexpr Eigen::Index kBand = 192;
  gram_.resize(size, size);
  pool.ParallelFor(static_cast<int>((size + kBand - 1) / kBand), [&](int band) {
    const Eigen::Index first = band * kBand;
    const Eigen::Index rows = std::min(kBand, size - first);
    const Matrix part =
        MultiplyRows(features.middleRows(first, rows), features.topRows(first + rows));
    gram_.block(first, 0, rows, first + rows) = part;
    gram_.block(0, first, first, rows) = part.leftCols(first).transpose();
  });
}

Matrix WeightSpace::FromShares(const Matrix& shares) const {
  return this->shares() ? shares : Multiply(shares, features_);
}

Matrix WeightSpace::ToWeights(const Matrix& coordinates) const {
  return shares() ? Multiply(coordinates, features_) : coordinates;
}

Matrix WeightSpace::Values(const Matrix& coordinates) const {
  return shares() ? Multiply(coordinates, gram_) : MultiplyRows(coordinates, features_);
}

// Subspace iteration on a sample of the examples. Rough axes serve as well as exact ones.
void WeightSpace::FindAxes() {
  constexpr Eigen::Index kAxes = 384;
  constexpr Eigen::Index kSample = 6000;
  const Eigen::Index count = std::min(kAxes, features_.cols());
  const Eigen::Index stride = std::max<Eigen::Index>(1, features_.rows() / kSample);
  const Matrix sample =
      features_(Eigen::seq(0, features_.rows() - 1, stride), Eigen::placeholders::all);
  Matrix basis = sample.topRows(count);
  for (int round = 0; round < 3; ++round) {
    const Eigen::HouseholderQR<Eigen::MatrixXf> factors(
        Multiply(MultiplyRows(basis, sample), sample).transpose());
    basis =
        (factors.householderQ() * Eigen::MatrixXf::Identity(features_.cols(), count)).transpose();
  }
  const Matrix projected = MultiplyRows(basis, sample);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(MultiplyRows(projected, projected));
  axes_ = Multiply(solver.eigenvectors().transpose(), basis);
  spreads_ = solver.eigenvalues().array().max(0) * static_cast<float>(stride);
}

Matrix WeightSpace::Precondition(const Matrix& gradients, const Vector& curvatures,
                                 float strength) const {
  if (shares()) return gradients;
  // Each axis is damped until it is no stiffer than the last of them.
  Matrix excess = MultiplyRows(gradients, axes_);
  for (int row = 0; row < excess.rows(); ++row) {
    const Eigen::ArrayXf stiffness = curvatures[row] * spreads_ + strength;
    excess.row(row).array() *= 1 - stiffness[0] / stiffness;
  }
  return gradients - Multiply(excess, axes_);
}

}  // namespace tagbank
