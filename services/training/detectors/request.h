// What each trainer of detectors takes and returns.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_REQUEST_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_REQUEST_H_

#include <optional>
#include <string>
#include <vector>

#include "common/detectors.h"
#include "common/worker_pool.h"
#include "services/training/examples/feature_cache.h"
#include "services/training/examples/reporter.h"

namespace tagbank {

struct DetectorRequest {
  fs::path data;
  // A set to measure the kept detectors on, which has no say in training or in keeping. May be
  // empty.
  fs::path test{};
  // A detector whose validation score is below this is dropped. Empty means the trainer's own
  // limit.
  std::optional<float> min_score{};
  // For a codebook. 0 means the feature's usual number.
  int words = 0;
  // For object-bank: the bank that the new detectors join. Their responses must be on its scale.
  const Detectors* bank = nullptr;
  const FeatureCache& cache;
  WorkerPool& pool;
  Reporter& reporter;
};

struct TrainedDetectors {
  // Those that were kept; for object-bank, only the new ones.
  Detectors detectors;
  // For people: a line for each class with its scores and whether it was kept, and then the totals.
  std::vector<std::string> report{};
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_REQUEST_H_
