#include "services/training/detectors/regions/cell_sample.h"

#include <algorithm>
#include <random>

#include "common/feature_layout.h"
#include "common/pick.h"
#include "common/status.h"
#include "services/features/classic/pixel_feature.h"
#include "services/features/classic/stuff/cells.h"
#include "services/training/detectors/each_image.h"

namespace tagbank {
namespace {

// std::shuffle differs between libraries.
std::vector<int> Shuffled(std::vector<int> items, int seed) {
  std::mt19937 random(seed);
  for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[random() % i]);
  return items;
}

}  // namespace

absl::StatusOr<int> ForEachMasked(const MaskSet& set, const std::string& title, WorkerPool& pool,
                                  Reporter& reporter,
                                  absl::FunctionRef<void(int, const MaskedPicture&)> visit) {
  const int count = static_cast<int>(set.images().size());
  std::vector<absl::Status> faults(count);
  reporter.Begin(title, "images", count);
  pool.ParallelFor(count, [&](int image) {
    const absl::StatusOr<MaskedPicture> picture = set.Load(image, kClassicSide);
    faults[image] = picture.status();
    if (picture.ok()) visit(image, *picture);
    reporter.Advance();
  });
  std::erase(faults, absl::OkStatus());
  if (std::ssize(faults) == count) {
    return Invalid("none of the ", count, " images can be used; the first: ", faults[0].message());
  }
  for (const absl::Status& fault : faults) {
    reporter.Note(absl::StrCat("left out: ", fault.message()));
  }
  return count - static_cast<int>(faults.size());
}

absl::StatusOr<CellSample> SampleCells(const MaskSet& set, WorkerPool& pool, Reporter& reporter,
                                       int max_cells) {
  const int count = static_cast<int>(set.images().size());
  const int quota = std::clamp(max_cells / count, 1, kPatches);
  CellSample sample{.cells = Matrix(count * quota, kCellValues)};
  std::vector<int> labels(sample.cells.rows(), kUnlabelled);
  const auto take = [&](int image, const MaskedPicture& picture) {
    const Matrix cells = DescribeCells(picture.pixels);
    const Matrix shares = CellShares(picture.labels, static_cast<int>(set.classes().size()));
    int row = image * quota;
    for (const int cell : Shuffled(Indices(kPatches), image)) {
      int label = 0;
      if (shares.row(cell).maxCoeff(&label) == 0) continue;
      labels[row] = label;
      sample.cells.row(row) = cells.row(cell);
      if (++row == (image + 1) * quota) break;
    }
  };
  RETURN_IF_ERROR(ForEachMasked(set, "reading", pool, reporter, take).status());

  std::vector<int> rows = Indices(labels.size());
  std::erase_if(rows, [&](int row) { return labels[row] == kUnlabelled; });
  KeepRows(rows, sample.cells);
  sample.labels = Pick(labels, rows);
  for (const int row : rows) sample.images.push_back(row / quota);
  if (std::ranges::adjacent_find(sample.labels, std::not_equal_to()) == sample.labels.end()) {
    return Invalid("the masks of ", set.folder().string(),
                   " must mark two classes, or one and the background; their values are lines of "
                   "classes.txt from 0, and 255 is unlabelled");
  }
  return sample;
}

std::vector<std::vector<int>> PicturesByClass(const CellSample& sample, int classes) {
  std::vector<std::vector<int>> by_class(classes);
  for (size_t row = 0; row < sample.labels.size(); ++row) {
    if (sample.labels[row] == classes) continue;
    std::vector<int>& pictures = by_class[sample.labels[row]];
    if (pictures.empty() || pictures.back() != sample.images[row]) {
      pictures.push_back(sample.images[row]);
    }
  }
  return by_class;
}

std::vector<bool> HoldOut(const std::vector<std::vector<int>>& by_class, int images) {
  std::vector<std::vector<int>> classes_in(images);
  std::vector<int> left;  // Each class's pictures that are not held out.
  for (int label = 0; label < std::ssize(by_class); ++label) {
    for (const int image : by_class[label]) classes_in[image].push_back(label);
    left.push_back(static_cast<int>(by_class[label].size()));
  }
  std::vector<int> order = Indices(by_class.size());
  std::ranges::stable_sort(order, {}, [&](int label) { return left[label]; });

  std::vector<bool> held(images);
  for (const int label : order) {
    const int target = static_cast<int>(by_class[label].size()) * 3 / 4;
    for (const int image : Shuffled(by_class[label], label)) {
      if (left[label] <= target) break;
      // A class that is in one picture alone cannot be scored, so it need not be spared.
      const auto needs_it = [&](int other) {
        return left[other] == 1 && by_class[other].size() > 1;
      };
      if (held[image] || target == 0 || std::ranges::any_of(classes_in[image], needs_it)) continue;
      held[image] = true;
      for (const int other : classes_in[image]) --left[other];
    }
  }
  // Pictures of nothing but background show how often a detector is wrong.
  for (int image = 0, empty = 0; image < images; ++image) {
    if (classes_in[image].empty()) held[image] = ++empty % 4 == 2;
  }
  return held;
}

}  // namespace tagbank
