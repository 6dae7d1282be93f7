// `tagbank serve`: runs one service, or all four, until it is told to stop.
#ifndef TAGBANK_CLIENTS_CLI_SERVE_H_
#define TAGBANK_CLIENTS_CLI_SERVE_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "clients/cli/server.h"

namespace tagbank {

struct ServeOptions {
  Role role = Role::kAll;
  // HOST:PORT; port 0 picks a free one.
  std::string listen = "127.0.0.1:50051";
  // A folder of model folders. If empty, ModelsFolder().
  std::string models;
  int threads = AvailableCores();
  Precision precision = Precision::kAuto;
  // Where a lone gateway finds its backends, as HOST:PORT.
  std::string features;
  std::string classifier;
  std::string reasoner;
};

// The roles by the names that people use.
std::map<std::string, Role> RoleNames();

// Returns after SIGTERM or SIGINT, once the running calls have finished.
absl::Status RunServe(const ServeOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_SERVE_H_
