// HOG pyramids that are fine enough to place a box, and windows in them.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_PYRAMID_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_PYRAMID_H_

#include <atomic>
#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "absl/status/statusor.h"
#include "services/features/classic/hog/hog.h"
#include "services/training/detectors/boxes/boxed_image.h"

namespace tagbank {

struct PyramidLevel {
  // In shares of the picture, and cut to it.
  Box BoxOf(const cv::Rect& cells) const;
  // Zero outside the map.
  HogMap Cut(const cv::Rect& cells) const;

  cv::Size pixels;
  HogMap map;
};

using Pyramid = std::vector<PyramidLevel>;

// What the picture's sides are multiplied by for the first level. As in the bank, the short side
// becomes 400 pixels; but less if the long one would be over 1,600.
double FirstLevelScale(int width, int height);

// The features of `box` (in shares of the picture), stretched to `cells`.
HogMap Warp(const cv::Mat& rgb, const Box& box, cv::Size cells);

// The features that the mirror image would have.
HogMap Mirror(const HogMap& map);

// Makes pyramids with five levels an octave, and keeps as many as fit in `bytes`, at a byte a
// value. A pyramid is the same whether or not it was kept.
class PyramidStore {
 public:
  // `images` must outlive it.
  PyramidStore(const std::vector<BoxedImage>& images, int64_t bytes)
      : images_(images), kept_(images.size()), room_(bytes) {}

  // Threads may ask for different images at once.
  absl::StatusOr<Pyramid> Get(int image);

 private:
  struct PackedLevel {
    cv::Size pixels;
    cv::Mat values;  // CV_8U, with a row for each row of cells.
  };

  static std::vector<PackedLevel> Build(const cv::Mat& rgb);

  const std::vector<BoxedImage>& images_;
  std::vector<std::vector<PackedLevel>> kept_;
  std::atomic<int64_t> room_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_PYRAMID_H_
