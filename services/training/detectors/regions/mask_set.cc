#include "services/training/detectors/regions/mask_set.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "common/feature_layout.h"
#include "common/label_index.h"
#include "common/status.h"
#include "services/features/image/picture_file.h"
#include "services/training/data/layout.h"
#include "services/training/data/text.h"
#include "services/training/detectors/regions/mask_file.h"
#include "services/training/walk/picture_walk.h"

namespace tagbank {
namespace {

constexpr int kMaxClasses = 4096;
constexpr int kIgnoredValue = 255;
constexpr auto kUnlabelledNames =
    std::to_array<std::string_view>({"unlabelled", "unlabeled", "void", "ignore"});

bool HoldsMasks(const fs::path& folder) {
  return IsFolder(folder / "images") && IsFolder(folder / "masks");
}

absl::StatusOr<fs::path> FindPart(const fs::path& data, Purpose purpose) {
  const std::vector<fs::path> parts = MaskSet::PartsOf(data);
  if (parts.empty()) return Invalid("expected images/ and masks/, in the folder or in its parts");
  if (parts.front() == data) return data;
  DatasetBuilder unheard;
  return RequirePart(parts, purpose, unheard);
}

// The name in a line, which may start with its own `value`, as in "3 tree" or "3: tree".
absl::StatusOr<std::string_view> NameIn(std::string_view line, int value) {
  int number = 0;
  const size_t digits =
      std::from_chars(line.data(), line.data() + line.size(), number).ptr - line.data();
  const size_t name = line.find_first_not_of(" \t:,;.", digits);
  if (digits == 0 || name == digits || name == std::string_view::npos) return line;
  if (number != value) {
    return Invalid(Quoted(line), " stands where the value ", value,
                   " belongs; list the classes in the order of their values, from 0");
  }
  return line.substr(name);
}

}  // namespace

std::vector<fs::path> MaskSet::PartsOf(const fs::path& data) {
  if (HoldsMasks(data)) return {data};
  std::vector<fs::path> parts = Subfolders(data);
  std::erase_if(parts, [](const fs::path& part) {
    return !IsPartName(part.filename().native()) || !HoldsMasks(part);
  });
  return parts;
}

absl::StatusOr<MaskSet> MaskSet::Open(const fs::path& data, Purpose purpose) {
  MaskSet set;
  ASSIGN_OR_RETURN(set.folder_, InContext(data.string(), FindPart(data, purpose)));
  fs::path list = set.folder_ / "classes.txt";
  if (!IsFile(list)) list = (set.folder_ == data ? data / ".." : data) / "classes.txt";
  if (!IsFile(list)) {
    return Invalid(data.string(), " has no classes.txt, with a line for each value in the masks");
  }
  RETURN_IF_ERROR(set.ReadClasses(list));

  const fs::path images = set.folder_ / "images";
  PictureWalk walk({images.string()});
  // What cannot be looked into is named when it fails to load.
  while (const std::optional<WalkEntry> entry = walk.Next()) set.images_.push_back(entry->path);
  if (set.images_.empty()) return Invalid(images.string(), " holds no pictures");
  return set;
}

absl::StatusOr<MaskSet> MaskSet::OpenTest(const fs::path& data, const MaskSet& training) {
  ASSIGN_OR_RETURN(MaskSet set, Open(data, Purpose::kEvaluation));
  if (std::error_code ignored; fs::equivalent(set.folder_, training.folder_, ignored)) {
    return Invalid(data.string(), " is the training set, and so no test of it");
  }
  ASSIGN_OR_RETURN(const LabelIndex known, LabelIndex::Of(training.classes_));
  bool shared = false;
  for (int& label : set.label_of_value_) {
    if (label >= 0) label = known.Find(set.classes_[label]).value_or(kBackground);
    shared |= label >= 0;
  }
  if (!shared) return Invalid(data.string(), " has none of the training set's classes");
  set.classes_ = training.classes_;
  return set;
}

absl::Status MaskSet::ReadClasses(const fs::path& file) {
  DatasetBuilder names({.labels = kMaxClasses});
  bool numbered = false;
  RETURN_IF_ERROR(ForEachLine(file, [&](std::string_view line) -> absl::Status {
    if (line.starts_with('#')) return absl::OkStatus();
    const int value = static_cast<int>(label_of_value_.size());
    if (value == kMaxClasses) return Invalid("there may be at most ", kMaxClasses, " classes");
    ASSIGN_OR_RETURN(const std::string_view name, NameIn(line, value));
    numbered |= name != line;
    const std::string key = LabelKey(name);
    if (key == "background" || std::ranges::count(kUnlabelledNames, key) > 0) {
      label_of_value_.push_back(key == "background" ? kBackground : kUnlabelled);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const int label, names.AddLabel(name));
    if (label == std::ssize(classes_)) classes_.emplace_back(name);
    label_of_value_.push_back(label);
    return absl::OkStatus();
  }));
  if (classes_.empty()) return Invalid(file.string(), " names no class");
  // A title would shift every class by one, unnoticed. Its sign is the usual first line in second
  // place, with more to follow.
  if (!numbered && label_of_value_.size() > 2 && label_of_value_[0] >= 0 &&
      label_of_value_[1] < 0) {
    return Invalid(
        file.string(), ": ", Quoted(classes_[0]),
        " looks like a title; start that line with \"#\", or with \"0 \" if it is a class");
  }
  return absl::OkStatus();
}

absl::StatusOr<MaskedPicture> MaskSet::Load(int image, int min_side) const {
  const fs::path& path = images_[image];
  fs::path mask = folder_ / "masks" / path.lexically_relative(folder_ / "images");
  if (!IsFile(mask.replace_extension(".PNG")) && !IsFile(mask.replace_extension(".png"))) {
    return Invalid(path.string(), " has no mask ", mask.string());
  }
  ASSIGN_OR_RETURN(const Picture picture, ReadPicture(path, min_side));
  ASSIGN_OR_RETURN(const std::string bytes, ReadImageFile(mask));
  ASSIGN_OR_RETURN(cv::Mat1i labels,
                   InContext(mask.string(), DecodeMask(bytes, {picture.width, picture.height})));
  for (int& value : labels) {
    const bool listed = value < std::ssize(label_of_value_);
    if (!listed && value != kIgnoredValue) {
      return Invalid(mask.string(), ": the mask has the value ", value,
                     ", and classes.txt has lines for 0 to ", label_of_value_.size() - 1);
    }
    value = listed ? label_of_value_[value] : kUnlabelled;
  }
  return MaskedPicture{.pixels = picture.pixels, .labels = labels};
}

Matrix CellShares(const cv::Mat1i& labels, int classes) {
  // Cells overlap where the mask does not divide evenly, so that none is empty.
  const auto part = [](int index, int size) {
    return cv::Range(index * size / kGridSide, (((index + 1) * size) + kGridSide - 1) / kGridSide);
  };
  Matrix shares = Matrix::Zero(kPatches, classes + 1);
  for (int cell = 0; cell < shares.rows(); ++cell) {
    const cv::Mat1i area =
        labels(part(cell / kGridSide, labels.rows), part(cell % kGridSide, labels.cols));
    for (const int label : area) {
      if (label != kUnlabelled) ++shares(cell, label == kBackground ? classes : label);
    }
    const float labelled = shares.row(cell).sum();
    if (2 * labelled < static_cast<float>(area.total())) {
      shares.row(cell).setZero();
    } else {
      shares.row(cell) /= labelled;
    }
  }
  return shares;
}

}  // namespace tagbank
