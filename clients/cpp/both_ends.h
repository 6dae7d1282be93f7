// What a channel shares with the servers. Not installed.
#ifndef TAGBANK_CLIENTS_CPP_BOTH_ENDS_H_
#define TAGBANK_CLIENTS_CPP_BOTH_ENDS_H_

#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/support/channel_arguments.h>

#include <memory>
#include <string>

#include "common/image_limits.h"

namespace tagbank {

// A peer whose machine has gone says nothing, and only a ping finds that out.
inline constexpr int kPingEveryMs = 15'000;
inline constexpr unsigned kRereadTlsSeconds = 2;

// Any may be empty, but not all, nor just one of `cert` and `key`. It is one watcher for all three,
// since with two gRPC logs an error for the half that each lacks.
inline auto WatchPemFiles(const std::string& cert, const std::string& key, const std::string& ca) {
  return std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(key, cert, ca,
                                                                              kRereadTlsSeconds);
}

// For every channel, those within a process included.
inline grpc::ChannelArguments ChannelSettings() {
  grpc::ChannelArguments settings;
  settings.SetMaxReceiveMessageSize(kMaxMessageBytes);
  return settings;
}

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CPP_BOTH_ENDS_H_
