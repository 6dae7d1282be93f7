#include "services/features/classic/hog/hog_bank.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "common/feature_layout.h"
#include "common/status.h"
#include "services/features/classic/hog/detector.h"
#include "services/features/classic/hog/kernels.h"
#include "services/features/classic/hog/pyramid.h"

namespace tagbank {
namespace {

using hog_kernels::Bands;
using hog_kernels::ByteMap;
using hog_kernels::kMaxLanes;

constexpr int kScales = kHogLevels * kHogComponents;

// What one unit of a channel's byte stands for: its largest value over 255.
constexpr float ChannelStep(int channel) {
  return (channel < kHogSigned + kHogUnsigned ? 0.4F : 0.85F) / 255;
}

ByteMap ToBytes(const HogMap& map) {
  using Cell = Eigen::Array<float, kHogChannels, 1>;
  const Cell units = Cell::NullaryExpr([](int channel) { return 1 / ChannelStep(channel); });
  ByteMap out{.rows = map.rows, .columns = map.columns};
  out.bytes.resize(out.Index(map.rows, 0));
  for (int r = 0; r < map.rows; ++r) {
    for (int c = 0; c < map.columns; ++c) {
      Eigen::Array<uint8_t, kHogChannels, 1>::Map(&out.bytes[out.Index(r, c)]) =
          ((Cell::Map(map.At(r, c)) * units) + 0.5F).cast<uint8_t>();
    }
  }
  return out;
}

// A filter along one axis, in cells.
struct Extent {
  int size;
  int padding;     // Around the level.
  int margin = 0;  // Of zeros before the filter, in its block.
};

// One filter, and where its values go.
struct Lane {
  int object;
  Range components;
  Extent rows;
  Extent columns;
  float offset;
  float step = 0;  // What one unit of its sums stands for.
};

struct Member {
  Lane lane;
  HogMap weights;
};

// Filters that run together.
struct Group {
  hog_kernels::FilterBlock block;
  std::vector<Lane> lanes;
};

void AddMembers(int object, HogDetector detector, std::vector<Member>& members) {
  int rows = 0;
  int columns = 0;
  for (const RootFilter& filter : detector.components) {
    rows = std::max(rows, filter.weights.rows);
    columns = std::max(columns, filter.weights.columns);
  }
  const int count = static_cast<int>(detector.components.size());
  for (int i = 0; i < count; ++i) {
    RootFilter& filter = detector.components[i];
    const Lane lane = {
        .object = object,
        .components = {.begin = i, .end = i + 1 < count ? i + 1 : kHogComponents},
        .rows = {.size = filter.weights.rows, .padding = ((rows + 1) / 2) + 1},
        .columns = {.size = filter.weights.columns, .padding = ((columns + 1) / 2) + 1},
        .offset = filter.offset};
    members.push_back({.lane = lane, .weights = std::move(filter.weights)});
  }
}

// The finest step at which the weights fit a byte, and no sum can overflow.
float WeightStep(const HogMap& weights) {
  float largest = 0;
  float total = 0;
  for (size_t i = 0; i < weights.values.size(); ++i) {
    const float size = std::abs(weights.values[i]) * ChannelStep(i % kHogChannels);
    largest = std::max(largest, size);
    total += size;
  }
  // Half the range of a sum is left for the weights' rounding.
  return std::max({largest / 127, total * 255 / (1 << 30), std::numeric_limits<float>::min()});
}

// Centres the filters in the smallest block that holds them all.
Group MakeGroup(absl::Span<const Member> members) {
  Group group;
  hog_kernels::FilterBlock& block = group.block;
  for (const Member& member : members) {
    block.rows = std::max(block.rows, member.weights.rows);
    block.columns = std::max(block.columns, member.weights.columns);
  }
  block.weights.resize(block.Index(block.rows, 0, 0, 0));
  for (const auto& [unplaced, weights] : members) {
    const int index = static_cast<int>(group.lanes.size());
    Lane& lane = group.lanes.emplace_back(unplaced);
    lane.rows.margin = (block.rows - weights.rows) / 2;
    lane.columns.margin = (block.columns - weights.columns) / 2;
    lane.step = WeightStep(weights);
    for (int r = 0; r < weights.rows; ++r) {
      for (int c = 0; c < weights.columns; ++c) {
        for (int k = 0; k < kHogChannels; ++k) {
          block.weights[block.Index(r + lane.rows.margin, c + lane.columns.margin, k, index)] =
              static_cast<int8_t>(std::lround(weights.At(r, c)[k] * ChannelStep(k) / lane.step));
        }
      }
    }
  }
  return group;
}

// A group takes time in proportion to its block's area, however many lanes are in use. This sorts
// the filters by shape, and cuts that list where the sum of the areas is least.
std::vector<Group> MakeGroups(std::vector<Member> members) {
  std::ranges::sort(members, {}, [](const Member& member) {
    return std::pair(member.weights.rows, -member.weights.columns);
  });
  const int count = static_cast<int>(members.size());
  // For the filters from i on: the least area, and the size of the first group that reaches it.
  std::vector<std::pair<int64_t, int>> best(count + 1);
  for (int i = count - 1; i >= 0; --i) {
    best[i].first = std::numeric_limits<int64_t>::max();
    int columns = 0;
    for (int size = 1; size <= std::min(kMaxLanes, count - i); ++size) {
      const HogMap& tallest = members[i + size - 1].weights;
      columns = std::max(columns, tallest.columns);
      best[i] = std::min(best[i], {(tallest.rows * columns) + best[i + size].first, size});
    }
  }
  std::vector<Group> groups;
  for (int i = 0; i < count; i += best[i].second) {
    groups.push_back(MakeGroup(absl::MakeConstSpan(members).subspan(i, best[i].second)));
  }
  return groups;
}

// The release's grids along one axis of a level that has `cells` cells.
Bands MakeBands(const std::vector<Lane>& lanes, Extent Lane::* axis, int cells) {
  Bands bands;
  for (size_t lane = 0; lane < kMaxLanes; ++lane) {
    const Extent& extent = lanes[std::min(lane, lanes.size() - 1)].*axis;
    const int first = -extent.padding - extent.margin;
    const int responses = cells + (2 * extent.padding) - extent.size + 1;
    for (const int parts : {1, 2, 4}) {
      for (int i = 0; i < parts; ++i) {
        bands[parts - 1 + i].begin[lane] = first + (i * (responses / parts));
        bands[parts - 1 + i].end[lane] = first + ((i + 1) * (responses / parts));
      }
    }
  }
  return bands;
}

void RunGroup(const Group& group, const ByteMap& map, int level, std::vector<float>& values) {
  std::array<hog_kernels::PerLane, kPyramidCells> maxima;
  hog_kernels::PoolResponses(map, group.block, MakeBands(group.lanes, &Lane::rows, map.rows),
                             MakeBands(group.lanes, &Lane::columns, map.columns),
                             absl::MakeSpan(maxima));
  for (size_t i = 0; i < group.lanes.size(); ++i) {
    const Lane& lane = group.lanes[i];
    for (int component = lane.components.begin; component < lane.components.end; ++component) {
      const int scale = (level * kHogComponents) + component;
      for (int cell = 0; cell < kPyramidCells; ++cell) {
        values[BankColumn({.object = lane.object, .scale = scale, .cell = cell}, kScales)] =
            (static_cast<float>(maxima[cell][i]) * lane.step) + lane.offset;
      }
    }
  }
}

}  // namespace

absl::StatusOr<PixelFeature> MakeHogBank(const Matrix& filters, const std::vector<bool>& wanted) {
  if (!wanted.empty() && std::ssize(wanted) != filters.rows()) {
    return Invalid("there are ", wanted.size(), " flags for ", filters.rows(), " detectors");
  }
  std::vector<Member> members;
  for (int object = 0; object < filters.rows(); ++object) {
    if (!wanted.empty() && !wanted[object]) continue;
    ASSIGN_OR_RETURN(HogDetector detector, InContext(absl::StrCat("object ", object + 1),
                                                     UnpackDetector(RowOf(filters, object))));
    AddMembers(object, std::move(detector), members);
  }
  const auto groups = std::make_shared<const std::vector<Group>>(MakeGroups(std::move(members)));
  return [groups, size = filters.rows() * kScales * kPyramidCells](const cv::Mat& rgb) {
    std::vector<float> values(size);
    if (groups->empty()) return values;
    const std::array<HogMap, kHogLevels> levels = HogPyramid(rgb);
    for (int level = 0; level < kHogLevels; ++level) {
      const ByteMap map = ToBytes(levels[level]);
      for (const Group& group : *groups) RunGroup(group, map, level, values);
    }
    return values;
  };
}

}  // namespace tagbank
