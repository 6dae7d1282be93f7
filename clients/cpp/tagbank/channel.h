// Connections to a tagbank server.
#ifndef TAGBANK_CLIENTS_CPP_TAGBANK_CHANNEL_H_
#define TAGBANK_CLIENTS_CPP_TAGBANK_CHANNEL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class Channel;
}

namespace tagbank {

// By default, plain text and no key. The PEM files are read again when they change.
struct ChannelOptions {
  // TLS, which any of the next four fields implies.
  bool tls = false;
  // The authorities that must have signed the server's certificate. Default: the system's.
  std::string ca_file = {};
  // For mutual TLS, both of these: a certificate chain, and its unencrypted private key.
  std::string cert_file = {};
  std::string key_file = {};
  // The name that the server's certificate must hold, if not the host that is called.
  std::string server_name = {};
  // Sent with every call, with TLS or without.
  std::string api_key = {};
};

// `target` is HOST:PORT or any gRPC target. The channel spreads calls over all its addresses, and
// repeats those that a restarting server drops. It connects at the first call, so this fails only
// for options that cannot work.
absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const std::string& target,
                                                           const ChannelOptions& options = {});

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CPP_TAGBANK_CHANNEL_H_
