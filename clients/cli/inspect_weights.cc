#include "clients/cli/inspect_weights.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace tagbank {
namespace {

float Direction(const ObjectWeights& object) { return object.weight < 0 ? -1 : 1; }

// A level's cells overlap, the more the larger the window. Summing them would make the middle of
// every map hot, so a patch takes the mean of those that cover it.
Matrix HeatOf(absl::Span<const float> cells, int window) {
  const int side = kGridSide - window + 1;
  Matrix heat = Matrix::Zero(kGridSide, kGridSide);
  for (int first = 0, count = 1; first < kPyramidCells; first += count, count *= 4) {
    Matrix sum = Matrix::Zero(kGridSide, kGridSide);
    Matrix covers = sum;
    for (int cell = first; cell < first + count; ++cell) {
      const Area area = CellArea(cell, side, side);
      const auto rows = Eigen::seq(area.rows.begin, area.rows.end + window - 2);
      const auto columns = Eigen::seq(area.columns.begin, area.columns.end + window - 2);
      sum(rows, columns).array() += cells[cell];
      covers(rows, columns).array() += 1;
    }
    heat += static_cast<float>(count) * sum.cwiseQuotient(covers);
  }
  return heat;
}

// `cells` has a row for each scale and a column for each pyramid cell.
ObjectWeights Project(const v1::FeatureSpec& bank, int index, const Matrix& cells) {
  ObjectWeights object;
  object.name = bank.objects(index);
  object.weight = cells.sum();
  const Vector by_scale = cells.rowwise().sum();
  for (int scale = 0; scale < bank.windows_size(); ++scale) {
    object.scales.push_back(
        {.window = static_cast<int>(bank.windows(scale)), .weight = by_scale[scale]});
  }
  (Direction(object) * by_scale).maxCoeff(&object.top_scale);

  object.heat = HeatOf(RowOf(cells, object.top_scale), object.scales[object.top_scale].window);
  object.placed = !object.heat.isConstant(object.heat(0, 0));
  return object;
}

}  // namespace

LabelWeights WeightsOf(const Model& model, int label, int supporting, int opposing) {
  LabelWeights result;
  result.name = model.manifest.labels(label).name();
  const auto& features = model.manifest.features();
  const auto bank = std::ranges::find_if(features, IsBank, &v1::FeatureSpec::name);
  if (bank == features.end()) return result;
  const FeatureBlock& block = model.blocks[bank - features.begin()];

  std::map<int, Matrix> cells;
  block.weights.ForEach(label, [&](int position, float weight) {
    const BankValue value = BankValueAt(block.columns[position], bank->windows_size());
    Matrix& of_object =
        cells.try_emplace(value.object, Matrix::Zero(bank->windows_size(), kPyramidCells))
            .first->second;
    of_object(value.scale, value.cell) = weight;
  });
  result.objects = static_cast<int>(cells.size());

  const auto heaviest = [&](float sign, int count) {
    std::vector<std::pair<float, int>> ranked;
    for (const auto& [object, weights] : cells) {
      if (const float weight = sign * weights.sum(); weight > 0)
        ranked.emplace_back(-weight, object);
    }
    std::ranges::sort(ranked);
    if (std::ssize(ranked) > count) ranked.resize(count);
    std::vector<ObjectWeights> objects;
    objects.reserve(ranked.size());
    for (const auto& [weight, object] : ranked)
      objects.push_back(Project(*bank, object, cells.at(object)));
    return objects;
  };
  result.supporting = heaviest(1, supporting);
  result.opposing = heaviest(-1, opposing);
  return result;
}

Area HottestWindow(const ObjectWeights& object) {
  const int window = object.scales[object.top_scale].window;
  const int side = kGridSide - window + 1;
  Matrix held(side, side);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      held(y, x) = Direction(object) * object.heat.block(y, x, window, window).sum();
    }
  }
  // A cell is a plateau, so take the place nearest to the middle of all the best ones.
  const float enough = held.maxCoeff() - (1e-4F * std::abs(held.maxCoeff()));
  std::vector<Eigen::Vector2i> best;
  Eigen::Vector2i sum = Eigen::Vector2i::Zero();
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      if (!(held(y, x) < enough)) sum += best.emplace_back(x, y);
    }
  }
  const Eigen::Vector2i at = *std::ranges::min_element(best, {}, [&](const Eigen::Vector2i& place) {
    return ((place * static_cast<int>(best.size())) - sum).squaredNorm();
  });
  return {.rows = {.begin = at.y(), .end = at.y() + window},
          .columns = {.begin = at.x(), .end = at.x() + window}};
}

float LargestWeight(const LabelWeights& label) {
  return std::max(label.supporting.empty() ? 0 : label.supporting.front().weight,
                  label.opposing.empty() ? 0 : -label.opposing.front().weight);
}

}  // namespace tagbank
