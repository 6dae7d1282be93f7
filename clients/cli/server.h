// Puts the services of one role, or all four, into one gRPC server.
#ifndef TAGBANK_CLIENTS_CLI_SERVER_H_
#define TAGBANK_CLIENTS_CLI_SERVER_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/model_store.h"
#include "common/worker_pool.h"
#include "services/features/backbone/precision.h"

namespace grpc {
class Channel;
}

namespace tagbank {

enum class Role : uint8_t { kAll, kGateway, kFeatures, kClassifier, kReasoner };

struct ServerOptions {
  Role role = Role::kAll;
  // HOST:PORT; port 0 picks a free one. If empty, only channel() reaches the server.
  std::string listen;
  ModelLocations models;
  int threads = AvailableCores();
  Precision precision = Precision::kAuto;
  // Loads the backbone before Start returns, and not at the first call that needs it.
  bool preload = false;
  // Where a lone gateway finds its backends, as HOST:PORT.
  std::string features;
  std::string classifier;
  std::string reasoner;
};

class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // Takes no new calls, and gives the running ones some seconds to finish.
  ~Server();

  // HOST:PORT with the port that was bound.
  const std::string& address() const;
  // An in-process channel to this server.
  std::shared_ptr<grpc::Channel> channel() const;

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_SERVER_H_
