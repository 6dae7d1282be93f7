// `tagbank serve`: runs one service, or all four, until it is told to stop.
#ifndef TAGBANK_CLIENTS_CLI_SERVE_H_
#define TAGBANK_CLIENTS_CLI_SERVE_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "clients/cli/server.h"
#include "common/serving/log.h"

namespace tagbank {

inline constexpr std::string_view kDefaultListen = "127.0.0.1:50051";
inline constexpr std::string_view kDefaultHttp = "127.0.0.1:8051";

struct ServeOptions {
  // Without `listen`, it is kDefaultListen, and a gateway's `http` defaults to kDefaultHttp.
  ServerOptions server;
  // HOST:PORT of the metrics and probes. If empty, there is no such port.
  std::string admin;
  // A folder of model folders. If empty, ModelsFolder().
  std::string models;
  // A file of keys. If empty, callers need none.
  std::string api_keys;
  bool allow_unauthenticated = false;
  double drain_delay_seconds = 0;
  // 0 means never.
  double reload_seconds = 5;
  LogLevel log_level = LogLevel::kInfo;
};

// The roles by the names that people use.
std::map<std::string, Role> RoleNames();

// Returns after SIGTERM or SIGINT, once the running calls have finished.
absl::Status RunServe(const ServeOptions& given);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_SERVE_H_
