// One class's detector, by the latent SVM of Felzenszwalb, Girshick, McAllester and Ramanan (2010).
// It has root filters only, as the bank runs no parts. The bank runs no mirrored filters either, so
// each is symmetric: an example stands for itself and its mirror image.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_LATENT_SVM_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_LATENT_SVM_H_

#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "services/features/classic/hog/detector.h"
#include "services/training/detectors/boxes/detection.h"
#include "services/training/detectors/boxes/pyramid.h"
#include "services/training/detectors/boxes/window_svm.h"

namespace tagbank {

// The filters' sizes in cells, for boxes of these sizes in pixels at the first level: one for the
// narrower half and one for the wider, or just one if the boxes are few or all alike.
std::vector<cv::Size> ChooseShapes(std::vector<cv::Size2f> boxes);

// At most 100, best first, after non-maximum suppression.
std::vector<Detection> Detect(const HogDetector& detector, const Pyramid& pyramid);

// Training goes in rounds: examples are drawn from each image, on any thread; Add gathers them; and
// Fit ends the round. The first round uses Start, and the others Mine.
class LatentSvm {
 public:
  struct Example {
    int component;
    HogMap features;
    // Set for a negative.
    std::optional<WindowPlace> place{};
  };
  // An image, with a number that no other has.
  struct Scene {
    int number;
    const BoxedImage& image;
    const Pyramid& pyramid;
  };

  LatentSvm(int label, std::vector<cv::Size> shapes)
      : label_(label), shapes_(std::move(shapes)), svms_(shapes_.size()), next_(shapes_.size()) {}

  // Each box, warped to the nearest shape, and `negatives` random windows for each component.
  std::vector<Example> Start(const Scene& scene, const cv::Mat& rgb, int negatives) const;
  // For each component, the best window that fits each box, and up to `negatives` of the best that
  // fit none and are not cached yet. The paper gives a box to its best component only; sharing it
  // matters when boxes are few.
  std::vector<Example> Mine(const Scene& scene, int negatives) const;
  void Add(std::vector<Example> examples);
  // The new positives replace the old. A component that has never had any is dropped.
  void Fit();

  int label() const { return label_; }
  const HogDetector& detector() const { return detector_; }

 private:
  int label_;
  std::vector<cv::Size> shapes_;
  std::vector<WindowSvm> svms_;
  std::vector<std::vector<HogMap>> next_;  // This round's positives.
  HogDetector detector_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_LATENT_SVM_H_
