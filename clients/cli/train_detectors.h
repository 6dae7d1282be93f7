// `tagbank train-detectors`: learns detectors from boxes or masks, or a codebook from pictures.
#ifndef TAGBANK_CLIENTS_CLI_TRAIN_DETECTORS_H_
#define TAGBANK_CLIENTS_CLI_TRAIN_DETECTORS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "clients/cli/workshop_options.h"

namespace tagbank {

struct TrainDetectorsOptions {
  std::string data;
  std::string out;
  // Empty means hog-bank for boxes, and stuff-bank for masks.
  std::vector<std::string> features;
  // The neural bank that new detectors join, as for FindDetectors.
  std::vector<std::string> detectors;
  // As in DetectorRequest.
  std::string test;
  std::optional<float> min_score;
  int words = 0;
  WorkshopOptions workshop;
};

absl::Status RunTrainDetectors(const TrainDetectorsOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_TRAIN_DETECTORS_H_
