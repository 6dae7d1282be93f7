// The boxes of a COCO, Pascal VOC or YOLO data set.
#ifndef TAGBANK_SERVICES_TRAINING_DATA_BOXES_H_
#define TAGBANK_SERVICES_TRAINING_DATA_BOXES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "services/training/data/dataset.h"

namespace tagbank {

// Edges, measured from the top left corner of the upright picture.
struct Box {
  float width() const { return right - left; }
  float height() const { return bottom - top; }
  float area() const { return width() * height(); }
  auto operator<=>(const Box&) const = default;

  float left = 0;
  float top = 0;
  float right = 0;
  float bottom = 0;
};

struct BoxedObject {
  auto operator<=>(const BoxedObject&) const = default;

  int label = 0;
  Box box;
  // VOC's "difficult" or COCO's "iscrowd": neither an example nor background.
  bool ignored = false;
};

struct BoxSet {
  Dataset dataset;
  // For each image: distinct, finite and not empty, but perhaps reaching outside the picture.
  std::vector<std::vector<BoxedObject>> objects;
  // Whether edges are in pixels, or else in shares of the picture's width and height.
  bool in_pixels = true;
};

// As ReadDataset, but an object without a valid box is an error, and so is a set with no boxes.
absl::StatusOr<BoxSet> ReadBoxes(const fs::path& path, Purpose purpose);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DATA_BOXES_H_
