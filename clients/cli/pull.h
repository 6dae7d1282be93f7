// `tagbank pull`: fetches the backbone, and makes the default model.
#ifndef TAGBANK_CLIENTS_CLI_PULL_H_
#define TAGBANK_CLIENTS_CLI_PULL_H_

#include <string>

#include "absl/status/status.h"
#include "common/worker_pool.h"

namespace tagbank {

struct PullOptions {
  // A folder that holds the backbone's files. If empty, they are downloaded.
  std::string from;
  int threads = AvailableCores();
};

// Verifies what is there already, and replaces what is damaged.
absl::Status RunPull(const PullOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_PULL_H_
