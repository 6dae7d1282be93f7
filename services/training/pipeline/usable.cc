#include "services/training/pipeline/usable.h"

#include "common/pick.h"
#include "common/status.h"

namespace tagbank {
namespace {

bool IsLearnable(const Truth& truth, int label) {
  return CountOf(truth, label, kPresent) >= kLeastExamples &&
         CountOf(truth, label, kAbsent) >= kLeastExamples;
}

std::vector<int> ImagesWithOneLabel(const Truth& truth) {
  std::vector<int> images;
  for (int image = 0; image < truth.rows(); ++image) {
    if ((truth.row(image).array() == kPresent).count() == 1) images.push_back(image);
  }
  return images;
}

// `images` ascend.
void KeepImages(const std::vector<int>& images, Examples& examples) {
  examples.images = Pick(examples.images, images);
  examples.digests = Pick(examples.digests, images);
  KeepRows(images, examples.truth);
  for (Matrix& features : examples.features) KeepRows(images, features);
}

// Copies of a file merge their labels. A few such are slips; many are how the user gives two
// labels.
bool DropSlips(Examples& examples, Reporter& reporter) {
  constexpr int kImagesPerSlip = 50;
  const std::vector<int> single = ImagesWithOneLabel(examples.truth);
  const size_t slips = examples.images.size() - single.size();
  if (slips * kImagesPerSlip > examples.images.size()) return false;
  for (int image = 0; image < examples.truth.rows(); ++image) {
    if (std::ranges::binary_search(single, image)) continue;
    reporter.Note(absl::StrCat("left out: ", examples.images[image].native(),
                               ": it has a copy under another label; --multi-label keeps it"));
  }
  KeepImages(single, examples);
  return true;
}

}  // namespace

bool IsSingleLabel(const Truth& truth) {
  return truth.cols() > 1 && (truth.array() != kUnknown).all() &&
         std::ssize(ImagesWithOneLabel(truth)) == truth.rows();
}

absl::Status RequireLearnable(const Truth& truth) {
  for (int label = 0; label < truth.cols(); ++label) {
    if (IsLearnable(truth, label)) return absl::OkStatus();
  }
  return Invalid("no label has ", kLeastExamples, " images with it and ", kLeastExamples,
                 " without it; to learn from examples of a label alone, add --extend default");
}

absl::StatusOr<bool> KeepUsable(Examples& examples, bool single_label, Reporter& reporter) {
  single_label = single_label && DropSlips(examples, reporter);
  RETURN_IF_ERROR(RequireLearnable(examples.truth));
  std::vector<int> kept;
  std::vector<std::string> names;
  for (int label = 0; label < examples.truth.cols(); ++label) {
    if (IsLearnable(examples.truth, label)) {
      kept.push_back(label);
      names.push_back(examples.labels[label]);
      continue;
    }
    reporter.Note(absl::StrCat("left out: the label \"", examples.labels[label], "\" is on ",
                               CountOf(examples.truth, label, kPresent), " images and off ",
                               CountOf(examples.truth, label, kAbsent), "; it needs ",
                               kLeastExamples, " of each"));
  }
  examples.labels = std::move(names);
  examples.truth = examples.truth(Eigen::placeholders::all, kept).eval();
  if (!single_label || kept.size() < 2) return false;
  KeepImages(ImagesWithOneLabel(examples.truth), examples);
  return true;
}

}  // namespace tagbank
