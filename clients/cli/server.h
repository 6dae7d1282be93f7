// Puts the services of one role, or all four, behind their ports.
#ifndef TAGBANK_CLIENTS_CLI_SERVER_H_
#define TAGBANK_CLIENTS_CLI_SERVER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/resources.h"
#include "common/serving/remote.h"
#include "services/features/backbone/precision.h"

namespace grpc {
class Channel;
}

namespace tagbank {

class ApiKeys;
struct Model;
struct ModelLocations;

enum class Role : uint8_t { kAll, kGateway, kFeatures, kClassifier, kReasoner };

struct ServerOptions {
  bool Plays(Role part) const { return role == part || role == Role::kAll; }

  Role role = Role::kAll;
  int threads = AvailableCores();
  Precision precision = Precision::kAuto;
  // The most images that wait for a thread.
  std::optional<int> queue;
  // The default leaves room, within the process's limit, for the role's weights.
  std::optional<int> memory_budget_mib;
  // A FeatureCache's folder. If empty, no features are kept.
  std::string feature_cache;

  // HOST:PORT; port 0 picks a free one. If empty, only channel() reaches the server.
  std::string listen;
  // HOST:PORT of a gateway's HTTP port. If empty, there is none.
  std::string http;
  // The names by which callers may know that port, if it authenticates nobody.
  std::vector<std::string> http_hosts;
  TlsFiles tls;
  int max_calls = 256;
  int max_connection_age_seconds = 60;

  // Where a lone gateway finds its backends, and how it calls them.
  std::string features;
  std::string classifier;
  std::string reasoner;
  RemoteSecurity backends;
};

// Fails for a model that can be read, but that some role could not use.
absl::Status CheckServable(const std::shared_ptr<const Model>& model);

class Server {
 public:
  // One that listens has loaded the backbone and the models when this returns; another loads them
  // when a call needs them. Callers from outside need one of `keys`, unless that is null.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options,
                                                       const ModelLocations& models,
                                                       const ApiKeys* keys = nullptr);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // Takes no new calls, and gives the running ones some seconds to finish.
  ~Server();

  // HOST:PORT with the port that was bound.
  std::string address() const;
  // The same of the HTTP port, if there is one.
  std::string http_address() const;
  // An in-process channel to a server that plays all roles.
  std::shared_ptr<grpc::Channel> channel() const;

  // Fails, naming it, for a backend that cannot be reached now.
  absl::Status ReachBackends() const;
  // Looks for new versions of the models.
  void Refresh();
  // Fails gRPC's health checks from now on, and goes on serving.
  void TurnUnready();

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_SERVER_H_
