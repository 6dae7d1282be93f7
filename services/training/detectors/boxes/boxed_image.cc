#include "services/training/detectors/boxes/boxed_image.h"

#include <algorithm>

#include "common/label_index.h"
#include "common/status.h"
#include "services/training/detectors/boxes/detection.h"
#include "services/training/detectors/each_image.h"

namespace tagbank {
namespace {

absl::StatusOr<BoxedImage> Measure(const BoxSet& set, int index) {
  const fs::path& path = set.dataset.images[index];
  ASSIGN_OR_RETURN(const Picture picture, ReadPicture(path, /*min_side=*/32));
  BoxedImage image = {.path = path, .width = picture.width, .height = picture.height};
  const auto width = static_cast<float>(set.in_pixels ? picture.width : 1);
  const auto height = static_cast<float>(set.in_pixels ? picture.height : 1);
  for (BoxedObject object : set.objects[index]) {
    Box& box = object.box;
    box = Intersection({box.left / width, box.top / height, box.right / width, box.bottom / height},
                       kWholePicture);
    if (box.area() <= 0) {
      return Invalid(path.native(), ": a box lies outside its ", picture.width, "x", picture.height,
                     " pixels; was it resized or turned after the boxes were drawn?");
    }
    image.objects.push_back(object);
  }
  return image;
}

absl::StatusOr<BoxedImages> ReadImages(const fs::path& path, Purpose purpose, WorkerPool& pool,
                                       Reporter& reporter) {
  ASSIGN_OR_RETURN(const BoxSet set, ReadBoxes(path, purpose));
  for (const std::string& note : set.dataset.notes) reporter.Note(note);
  const std::vector<int> all = Indices(set.objects.size());
  BoxedImages read = {.classes = set.dataset.labels};
  RETURN_IF_ERROR(ForEachImage(
      "checking", all, pool, reporter, [&](int index) { return Measure(set, index); },
      [&](int, BoxedImage& image) { read.images.push_back(std::move(image)); }));
  if (read.images.empty()) {
    return Invalid(path.native(), ": none of the ", all.size(), " images can be used");
  }
  return read;
}

}  // namespace

std::vector<BoxedObject> BoxedImage::ObjectsOf(int label) const {
  std::vector<BoxedObject> found = objects;
  std::erase_if(found, [&](const BoxedObject& object) { return object.label != label; });
  return found;
}

absl::StatusOr<BoxedData> ReadBoxedData(const fs::path& training, const fs::path& test,
                                        WorkerPool& pool, Reporter& reporter) {
  BoxedData data;
  ASSIGN_OR_RETURN(data.training, ReadImages(training, Purpose::kTraining, pool, reporter));
  if (test.empty()) return data;
  ASSIGN_OR_RETURN(data.test, ReadImages(test, Purpose::kEvaluation, pool, reporter));
  ASSIGN_OR_RETURN(const LabelIndex index, LabelIndex::Of(data.training.classes));
  std::vector<int> labels;
  labels.reserve(data.test.classes.size());
  for (const std::string& name : data.test.classes) labels.push_back(index.Find(name).value_or(-1));
  if (std::ranges::max(labels) < 0) {
    return Invalid(test.native(), " has none of the classes of ", training.native());
  }
  for (BoxedImage& image : data.test.images) {
    for (BoxedObject& object : image.objects) object.label = labels[object.label];
    std::erase_if(image.objects, [](const BoxedObject& object) { return object.label < 0; });
  }
  data.test.classes = data.training.classes;
  return data;
}

}  // namespace tagbank
