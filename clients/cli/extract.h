// `tagbank extract`: writes feature vectors for use elsewhere.
#ifndef TAGBANK_CLIENTS_CLI_EXTRACT_H_
#define TAGBANK_CLIENTS_CLI_EXTRACT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "clients/cli/shard.h"
#include "common/worker_pool.h"
#include "services/features/backbone/precision.h"

namespace tagbank {

struct ExtractOptions {
  // Files and folders.
  std::vector<std::string> paths;
  // A row holds these features' whole vectors, in this order.
  std::vector<std::string> features;
  // The .npy file. OUT.jsonl gets each row's path.
  std::string out;
  Shard shard;
  // Damaged files are left out.
  bool skip_broken = false;
  // As for FindDetectors.
  std::vector<std::string> detectors;
  int threads = AvailableCores();
  Precision precision = Precision::kAuto;
};

// Writes a row for each image. If any fails and is not skipped, it names them all and writes
// nothing.
absl::Status RunExtract(const ExtractOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_EXTRACT_H_
