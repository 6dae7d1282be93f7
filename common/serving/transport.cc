#include "common/serving/transport.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "clients/cpp/both_ends.h"
#include "common/image_limits.h"
#include "common/serving/api_keys.h"
#include "common/serving/grpc_methods.h"
#include "common/status.h"
#include "tagbank/channel.h"

namespace tagbank {
namespace {

namespace next = grpc::experimental;

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerCredentials(const TlsFiles& files) {
  if (files.cert.empty()) return grpc::InsecureServerCredentials();
  const auto watcher = WatchPemFiles(files.cert, files.key, files.ca);
  auto options = next::TlsServerCredentialsOptions::Create(watcher);
  RETURN_IF_ERROR(options.status());
  if (!files.ca.empty()) {
    options->set_root_certificate_provider(watcher);
    options->set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return next::TlsServerCredentials(*options);
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const std::string& target,
                                                       const RemoteSecurity& security) {
  RETURN_IF_ERROR(CheckTls(security.files, "backend"));
  const std::string_view key =
      absl::StripAsciiWhitespace(absl::NullSafeStringView(std::getenv("TAGBANK_API_KEY")));
  if (!key.empty()) RETURN_IF_ERROR(InContext("TAGBANK_API_KEY", CheckApiKey(key)));
  return OpenChannel(target, {.tls = security.tls,
                              .ca_file = security.files.ca,
                              .cert_file = security.files.cert,
                              .key_file = security.files.key,
                              .server_name = security.name,
                              .api_key = std::string(key)});
}

absl::StatusOr<std::unique_ptr<grpc::Server>> Listen(GrpcMethods& methods,
                                                     const PortOptions& options, Address& address) {
  ASSIGN_OR_RETURN(const auto credentials, ServerCredentials(options.tls));
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  methods.Register(builder);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(options.buffer_bytes));
  // By default a second server would share the port in silence, and answer half the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(
      GRPC_ARG_MAX_CONNECTION_AGE_MS,
      static_cast<int>(absl::ToInt64Milliseconds(options.max_connection_age)));
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 4 * kPingEveryMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kPingEveryMs / 3);
  const std::string wanted = address.ToString();
  builder.AddListeningPort(wanted, credentials, &address.port);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return CannotListen(wanted);
  return server;
}

std::unique_ptr<grpc::Server> ServeInProcess(GrpcMethods& methods) {
  grpc::ServerBuilder builder;
  methods.Register(builder);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  return builder.BuildAndStart();
}

std::shared_ptr<grpc::Channel> InProcessChannel(grpc::Server& server) {
  return server.InProcessChannel(ChannelSettings());
}

}  // namespace tagbank
