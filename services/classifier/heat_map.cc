#include "services/classifier/heat_map.h"

#include <algorithm>

#include "common/status.h"
#include "common/text_head.h"

namespace tagbank {
namespace {

// The evidence, in logits, that gives a heat of one half. A typical photo's best patch gives a
// label made from text about 1 by chance.
constexpr float kHalfHeat = 2.5F;

// Smooths each column.
Matrix SmoothedDown(const Matrix& map) {
  Matrix smooth(kGridSide, kGridSide);
  for (int y = 0; y < kGridSide; ++y) {
    const int above = std::max(y - 1, 0);
    const int below = std::min(y + 1, kGridSide - 1);
    smooth.row(y) = (map.row(above) + 2 * map.row(y) + map.row(below)) / 4;
  }
  return smooth;
}

float LowerQuartile(Matrix map) {
  float* const quartile = map.data() + (kPatches / 4);
  std::nth_element(map.data(), quartile, map.data() + kPatches);
  return *quartile;
}

float HeatOf(float evidence) {
  if (evidence <= 0) return 0;
  const float ratio = kHalfHeat / evidence;
  return 1 / (1 + (ratio * ratio));
}

}  // namespace

absl::StatusOr<HeatMapper> HeatMapper::For(const FeatureBlock& block, int scales,
                                           absl::Span<const float> responses) {
  HeatMapper mapper;
  mapper.weights_ = &block.weights;
  std::vector<int> objects;
  for (const int column : block.columns) {
    const int object = BankValueAt(column, scales).object;
    if (objects.empty() || objects.back() != object) objects.push_back(object);
    mapper.rows_.push_back(static_cast<int>(objects.size()) - 1);
  }
  if (responses.size() != objects.size() * kPatches || !AsVector(responses).allFinite()) {
    return Invalid("feature ", kObjectBank, " must have ", objects.size() * kPatches,
                   " finite responses, or none");
  }
  mapper.excess_ = Matrix::Map(responses.data(), std::ssize(objects), kPatches);
  const auto typical = AsVector(TextCalibration::Default().typical_patch());
  for (int row = 0; row < std::ssize(objects); ++row) {
    mapper.excess_.row(row).array() -= typical.dot(AsVector(RowOf(block.filters, objects[row])));
  }
  return mapper;
}

std::vector<float> HeatMapper::MapOf(int label) const {
  Vector weights = Vector::Zero(excess_.rows());
  weights_->ForEach(label, [&](int position, float weight) { weights[rows_[position]] += weight; });
  if (weights.isZero(0)) return {};
  Eigen::RowVectorXf evidence = Eigen::RowVectorXf::Zero(kPatches);
  for (int row = 0; row < weights.size(); ++row) {
    if (weights[row] != 0) evidence += weights[row] * excess_.row(row);
  }
  Matrix map = Matrix::Map(evidence.data(), kGridSide, kGridSide);
  for (int side = 0; side < 2; ++side) map = SmoothedDown(map).transpose();
  if (!map.allFinite()) return {};
  map.array() -= std::max(LowerQuartile(map), 0.0F);
  std::vector<float> heat(kPatches);
  std::transform(map.data(), map.data() + kPatches, heat.begin(), HeatOf);
  return heat;
}

}  // namespace tagbank
