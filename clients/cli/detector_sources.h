// What `--detectors` stands for.
#ifndef TAGBANK_CLIENTS_CLI_DETECTOR_SOURCES_H_
#define TAGBANK_CLIENTS_CLI_DETECTOR_SOURCES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/base_models.h"
#include "common/detectors.h"

namespace tagbank {

// Fails if --features names one twice.
absl::Status CheckDistinct(const std::vector<std::string>& features);

// The settings and filters of each named feature. A source is a detector folder, the 2010 release's
// folder, or a model by folder or name. A bank that several sources have gets the objects of them
// all. Where no source has it, object-bank is the default model's and a codebook is the built-in
// one.
absl::StatusOr<std::vector<Detectors>> FindDetectors(const std::vector<std::string>& features,
                                                     const std::vector<std::string>& sources,
                                                     BaseModels& bases);

// Adds the objects of `more` to `bank`. One of the same name is replaced.
absl::Status JoinBanks(const Detectors& more, Detectors& bank);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_DETECTOR_SOURCES_H_
