// A box set's images, as the trainers want them.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_BOXED_IMAGE_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_BOXED_IMAGE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/worker_pool.h"
#include "services/features/image/picture_file.h"
#include "services/training/data/boxes.h"
#include "services/training/examples/reporter.h"

namespace tagbank {

struct BoxedImage {
  std::vector<BoxedObject> ObjectsOf(int label) const;

  fs::path path;
  // Of the full, upright picture.
  int width = 0;
  int height = 0;
  // In shares of the width and height, and cut to the picture.
  std::vector<BoxedObject> objects{};
};

struct BoxedImages {
  std::vector<std::string> classes;
  std::vector<BoxedImage> images{};
};

struct BoxedData {
  BoxedImages training;
  // With the same classes as `training`; objects of any other are dropped.
  BoxedImages test;
};

// `test` may be empty. Images that cannot be read are named and left out.
absl::StatusOr<BoxedData> ReadBoxedData(const fs::path& training, const fs::path& test,
                                        WorkerPool& pool, Reporter& reporter);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_BOXES_BOXED_IMAGE_H_
