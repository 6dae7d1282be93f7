// A data set's readable images, as feature vectors.
#ifndef TAGBANK_SERVICES_TRAINING_EXAMPLES_EXAMPLES_H_
#define TAGBANK_SERVICES_TRAINING_EXAMPLES_EXAMPLES_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/matrix.h"
#include "common/worker_pool.h"
#include "services/training/data/dataset.h"
#include "services/training/examples/feature_cache.h"
#include "services/training/examples/reporter.h"

namespace tagbank {

struct Examples {
  std::vector<std::string> labels;
  // These have an entry or a row for each image.
  std::vector<fs::path> images;
  std::vector<ImageDigest> digests;
  Truth truth;
  // One matrix for each of the extractor's features.
  std::vector<Matrix> features;
};

// Unreadable images are named and left out. Copies of one file become one example, with the labels
// of them all: that is how a picture in two label folders gets both. Fails if no image is left.
absl::StatusOr<Examples> LoadExamples(const Dataset& dataset, const Extractor& extractor,
                                      const FeatureCache& cache, WorkerPool& pool,
                                      Reporter& reporter);

// Makes the vectors to keep of one image. It is called on many threads.
using Describe = absl::FunctionRef<absl::StatusOr<std::vector<std::vector<float>>>(Subject&)>;

// As LoadExamples, but `features` are what `describe` makes: vectors of the given `sizes`.
absl::StatusOr<Examples> DescribeExamples(const Dataset& dataset, const std::vector<int>& sizes,
                                          Describe describe, const FeatureCache& cache,
                                          WorkerPool& pool, Reporter& reporter);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EXAMPLES_EXAMPLES_H_
