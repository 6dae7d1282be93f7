// Scored boxes: how they overlap, which to keep, and how good they are.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_DETECTION_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_DETECTION_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "services/training/data/boxes.h"

namespace tagbank {

inline constexpr Box kWholePicture = {.left = 0, .top = 0, .right = 1, .bottom = 1};

// It has no area if the boxes do not meet.
Box Intersection(const Box& a, const Box& b);
// The area of the intersection over that of the union. Scaling an axis does not change it.
float Overlap(const Box& a, const Box& b);

struct Detection {
  Box box;
  float score = 0;
};

// Non-maximum suppression: the best `most`, in order, without those that are over half covered by
// a better one that is kept.
std::vector<Detection> SuppressOverlaps(std::vector<Detection> detections, int most);

// Average precision of one class, as in PASCAL VOC from 2010. A detection is matched with the
// object that it overlaps most, if that is by 0.5 or more. An object's best match is right and its
// others are wrong; matches of an ignored object do not count.
class DetectionPrecision {
 public:
  // One image's detections, best first, and its objects of this class.
  void Add(absl::Span<const Detection> detections, absl::Span<const BoxedObject> objects);
  // Empty if there was no object.
  std::optional<double> Average() const;

 private:
  std::vector<float> scores_;
  std::vector<int8_t> truth_;
  int objects_ = 0;
  int found_ = 0;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_DETECTION_H_
