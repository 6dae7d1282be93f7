// Both ends of a gRPC connection, whose settings must agree.
#ifndef TAGBANK_COMMON_SERVING_TRANSPORT_H_
#define TAGBANK_COMMON_SERVING_TRANSPORT_H_

#include <grpcpp/channel.h>
#include <grpcpp/server.h>

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/serving/address.h"
#include "common/serving/remote.h"

namespace tagbank {

class GrpcMethods;

// Spreads calls over all the addresses of `target`, which is HOST:PORT or any gRPC target. They
// carry the key in $TAGBANK_API_KEY, if that is set.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const std::string& target,
                                                       const RemoteSecurity& security);

struct PortOptions {
  TlsFiles tls;
  // Callers then connect again, and so learn of new replicas.
  absl::Duration max_connection_age;
  // For messages that are still arriving. Past it, gRPC fails calls with RESOURCE_EXHAUSTED.
  int64_t buffer_bytes = 0;
};

// Serves `methods`, health and reflection, and sets the port of `address` to the one it bound.
absl::StatusOr<std::unique_ptr<grpc::Server>> Listen(GrpcMethods& methods,
                                                     const PortOptions& options, Address& address);

// A server that only InProcessChannel reaches.
std::unique_ptr<grpc::Server> ServeInProcess(GrpcMethods& methods);
std::shared_ptr<grpc::Channel> InProcessChannel(grpc::Server& server);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_TRANSPORT_H_
