#include "common/serving/transport.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include <cstdlib>
#include <vector>

#include "absl/strings/ascii.h"
#include "common/image_limits.h"
#include "common/serving/api_keys.h"
#include "common/status.h"

namespace tagbank {
namespace {

namespace next = grpc::experimental;

// A peer whose machine has gone says nothing, and only a ping finds that out.
constexpr int kPingEveryMs = 15'000;
constexpr int kPingTimeoutMs = 10'000;
constexpr unsigned kRereadTlsSeconds = 2;

// For calls to a gateway. A gateway's own hops are retried by its Hop. CANCELLED is what gRPC
// answers in place of UNAVAILABLE when a call crosses the server's notice of its shutdown.
constexpr const char* kRetries = R"({"methodConfig": [{
  "name": [{"service": "tagbank.v1.Annotator"}],
  "retryPolicy": {"retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"], "maxAttempts": 4,
                  "initialBackoff": "0.05s", "backoffMultiplier": 4, "maxBackoff": "1s"}}]})";

grpc::ChannelArguments ChannelSettings() {
  grpc::ChannelArguments settings;
  settings.SetMaxReceiveMessageSize(kMaxMessageBytes);
  return settings;
}

auto Identity(const TlsFiles& files) {
  return std::make_shared<next::FileWatcherCertificateProvider>(files.key, files.cert,
                                                                kRereadTlsSeconds);
}

auto Authorities(const TlsFiles& files) {
  return std::make_shared<next::FileWatcherCertificateProvider>(files.ca, kRereadTlsSeconds);
}

std::shared_ptr<grpc::ChannelCredentials> ClientCredentials(const RemoteSecurity& security) {
  const TlsFiles& files = security.files;
  if (!security.tls && files.ca.empty() && files.cert.empty() && security.name.empty()) {
    return grpc::InsecureChannelCredentials();
  }
  next::TlsChannelCredentialsOptions options;
  if (!files.ca.empty()) options.set_root_certificate_provider(Authorities(files));
  if (!files.cert.empty()) options.set_identity_certificate_provider(Identity(files));
  return next::TlsCredentials(options);
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerCredentials(const TlsFiles& files) {
  if (files.cert.empty()) return grpc::InsecureServerCredentials();
  auto options = next::TlsServerCredentialsOptions::Create(Identity(files));
  RETURN_IF_ERROR(options.status());
  if (!files.ca.empty()) {
    options->set_root_certificate_provider(Authorities(files));
    options->set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return next::TlsServerCredentials(*options);
}

// gRPC's own call credentials refuse to travel without TLS, even on loopback or in a service mesh.
class KeySender final : public next::ClientInterceptorFactoryInterface, public next::Interceptor {
 public:
  explicit KeySender(std::string header) : header_(std::move(header)) {}

  next::Interceptor* CreateClientInterceptor(next::ClientRpcInfo* /*info*/) override {
    return new KeySender(header_);
  }

  void Intercept(next::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            next::InterceptionHookPoints::PRE_SEND_INITIAL_METADATA)) {
      batch->GetSendInitialMetadata()->emplace("authorization", header_);
    }
    batch->Proceed();
  }

 private:
  std::string header_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const std::string& target,
                                                       const RemoteSecurity& security) {
  RETURN_IF_ERROR(CheckTls(security.files, "backend"));
  std::vector<std::unique_ptr<next::ClientInterceptorFactoryInterface>> interceptors;
  const std::string_view key =
      absl::StripAsciiWhitespace(absl::NullSafeStringView(std::getenv("TAGBANK_API_KEY")));
  if (!key.empty()) {
    RETURN_IF_ERROR(InContext("TAGBANK_API_KEY", CheckApiKey(key)));
    interceptors.push_back(std::make_unique<KeySender>(absl::StrCat("Bearer ", key)));
  }
  grpc::ChannelArguments settings = ChannelSettings();
  // No health checks: a failed one would not make gRPC look for the replicas that replace it.
  settings.SetLoadBalancingPolicyName("round_robin");
  settings.SetServiceConfigJSON(kRetries);
  settings.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, kMaxMessageBytes);
  settings.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 500);
  // gRPC would otherwise back off for up to two minutes from a backend that has come back.
  settings.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  settings.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  settings.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingEveryMs);
  settings.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  if (!security.name.empty()) settings.SetSslTargetNameOverride(security.name);
  return next::CreateCustomChannelWithInterceptors(target, ClientCredentials(security), settings,
                                                   std::move(interceptors));
}

absl::StatusOr<std::unique_ptr<grpc::Server>> Listen(grpc::Service& service,
                                                     const PortOptions& options, Address& address) {
  ASSIGN_OR_RETURN(const auto credentials, ServerCredentials(options.tls));
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(&service);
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

std::unique_ptr<grpc::Server> ServeInProcess(grpc::Service& service) {
  grpc::ServerBuilder builder;
  builder.RegisterService(&service);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  return builder.BuildAndStart();
}

std::shared_ptr<grpc::Channel> InProcessChannel(grpc::Server& server) {
  return server.InProcessChannel(ChannelSettings());
}

}  // namespace tagbank
