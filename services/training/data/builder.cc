#include "services/training/data/builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "common/label_index.h"
#include "common/status.h"
#include "common/yaml.h"
#include "services/training/data/text.h"

namespace tagbank {
namespace {

constexpr size_t kMaxPathBytes = 4096;

// Marks are merged by taking the larger.
constexpr int8_t kUnmarked = -2;
static_assert(kUnmarked < kUnknown && kUnknown < kAbsent && kAbsent < kPresent);

}  // namespace

absl::StatusOr<int> DatasetBuilder::AddLabel(std::string_view name) {
  name = Trim(name);
  if (const auto known = labels_by_spelling_.find(name); known != labels_by_spelling_.end()) {
    return known->second;
  }
  if (!Utf8Text(name).ok()) return Invalid("the label ", Quoted(name), " is not UTF-8 text");
  const std::string key = NewLabelKey(name);
  if (key.empty()) {
    return Invalid(Quoted(name), " is no label: expected a word or a phrase of at most ",
                   kMaxLabelNameBytes,
                   " bytes, with no tab, line break or other control character");
  }
  const auto [entry, is_new] = labels_by_key_.try_emplace(key, dataset_.labels.size());
  const int label = entry->second;
  labels_by_spelling_.emplace(name, label);
  if (is_new) {
    dataset_.labels.push_back(absl::StrReplaceAll(name, {{kNoBreakSpace, " "}}));
    RETURN_IF_ERROR(CheckLimits());
  } else {
    Tally("spellings merged", absl::StrCat(Quoted(name), " into ", Quoted(dataset_.labels[label])));
  }
  return label;
}

absl::StatusOr<int> DatasetBuilder::AddImage(const fs::path& path) {
  if (path.native().size() > kMaxPathBytes || path.native().contains('\0')) {
    return Invalid(Quoted(path.native()), " is no path: too long, or with a null character");
  }
  // The path itself stays as given, since "link/.." need not be the folder that holds the link.
  const auto [entry, is_new] =
      images_by_path_.try_emplace(path.lexically_normal().native(), rows_.size());
  if (is_new) {
    dataset_.images.push_back(path);
    rows_.emplace_back();
    RETURN_IF_ERROR(CheckLimits());
  }
  return entry->second;
}

void DatasetBuilder::Mark(int image, int label, int8_t value) {
  std::vector<int8_t>& marks = rows_[image].marks;
  if (label >= std::ssize(marks)) marks.resize(label + 1, kUnmarked);
  if (std::min(marks[label], value) == kAbsent && std::max(marks[label], value) == kPresent) {
    Tally("labels given as both present and absent, taken as present",
          absl::StrCat(Quoted(dataset_.labels[label]), " for ",
                       Quoted(dataset_.images[image].filename().native())));
  }
  marks[label] = std::max(marks[label], value);
}

absl::Status DatasetBuilder::AddBox(int image, const BoxedObject& object, bool in_pixels) {
  const Box& box = object.box;
  if (!std::isfinite(box.area())) return Invalid("a box has a number that is too large, or NaN");
  if (box.width() <= 0 || box.height() <= 0) {
    Tally("boxes with no area, left out", Quoted(dataset_.images[image].filename().native()));
    return absl::OkStatus();
  }
  boxes_.in_pixels = in_pixels;
  boxes_.objects.resize(rows_.size());
  boxes_.objects[image].push_back(object);
  return absl::OkStatus();
}

void DatasetBuilder::Tally(std::string_view what, std::string_view example) {
  const auto found = std::ranges::find(tallies_, what, &Count::what);
  if (found == tallies_.end()) {
    tallies_.push_back({std::string(what), std::string(example), 1});
  } else {
    ++found->times;
  }
}

absl::Status DatasetBuilder::CheckLimits() const {
  const int64_t images = std::ssize(rows_);
  const int64_t labels = std::ssize(dataset_.labels);
  if (images > limits_.images) return Invalid("a data set has at most ", limits_.images, " images");
  if (labels > limits_.labels) return Invalid("a data set has at most ", limits_.labels, " labels");
  if (images * labels > limits_.pairs) {
    return Invalid(images, " images times ", labels, " labels is over the limit of ",
                   limits_.pairs);
  }
  return absl::OkStatus();
}

absl::StatusOr<Dataset> DatasetBuilder::Finish() && {
  if (rows_.empty()) return Invalid("found no images");
  if (dataset_.labels.empty()) return Invalid("found no labels");
  dataset_.truth.resize(std::ssize(rows_), std::ssize(dataset_.labels));
  for (int image = 0; image < std::ssize(rows_); ++image) {
    const Row row = std::move(rows_[image]);
    dataset_.truth.row(image).setConstant(row.rest);
    std::ranges::replace_copy(row.marks, &dataset_.truth(image, 0), kUnmarked, row.rest);
  }
  for (const Count& count : tallies_) {
    Note(absl::StrCat(count.what, ": ", count.example,
                      count.times > 1 ? absl::StrCat(" and ", count.times - 1, " more") : ""));
  }
  return std::move(dataset_);
}

absl::StatusOr<BoxSet> DatasetBuilder::FinishBoxes() && {
  BoxSet set = std::move(boxes_);
  if (set.objects.empty()) return Invalid("found no boxes; expected COCO, Pascal VOC or YOLO data");
  set.objects.resize(rows_.size());
  // A picture that is listed twice brings its boxes twice.
  for (std::vector<BoxedObject>& objects : set.objects) {
    std::ranges::sort(objects);
    objects.erase(std::ranges::unique(objects).begin(), objects.end());
  }
  ASSIGN_OR_RETURN(set.dataset, std::move(*this).Finish());
  return set;
}

}  // namespace tagbank
