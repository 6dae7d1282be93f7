#include "tagbank/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "clients/cpp/both_ends.h"
#include "common/status.h"

namespace tagbank {
namespace {

namespace next = grpc::experimental;

constexpr int kPingTimeoutMs = 10'000;

// For calls to a gateway. A gateway's own hops are retried by its Hop. CANCELLED is what gRPC
// answers in place of UNAVAILABLE when a call crosses the server's notice of its shutdown.
constexpr const char* kRetries = R"({"methodConfig": [{
  "name": [{"service": "tagbank.v1.Annotator"}],
  "retryPolicy": {"retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"], "maxAttempts": 4,
                  "initialBackoff": "0.05s", "backoffMultiplier": 4, "maxBackoff": "1s"}}]})";

// gRPC itself would end the process for a lone certificate or a line break in a header, and wait
// for a missing file to appear.
absl::Status Check(const ChannelOptions& options) {
  if (options.cert_file.empty() != options.key_file.empty()) {
    return Invalid("mutual TLS needs both cert_file and key_file");
  }
  if (!std::ranges::all_of(options.api_key, absl::ascii_isgraph)) {
    return Invalid("an API key has only ASCII characters, and no space or line break");
  }
  for (const std::string& file : {options.ca_file, options.cert_file, options.key_file}) {
    if (file.empty()) continue;
    if (access(file.c_str(), R_OK) != 0) return absl::ErrnoToStatus(errno, file);
    if (std::ifstream(file).peek() == EOF) return Invalid(file, " holds no PEM text");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> Credentials(
    const ChannelOptions& options) {
  if (!options.tls && options.ca_file.empty() && options.cert_file.empty() &&
      options.server_name.empty()) {
    return grpc::InsecureChannelCredentials();
  }
  next::TlsChannelCredentialsOptions tls;
  if (!options.ca_file.empty() || !options.cert_file.empty()) {
    const auto files = WatchPemFiles(options.cert_file, options.key_file, options.ca_file);
    const absl::Status valid = files->ValidateCredentials();
    if (!valid.ok()) return Invalid("a TLS file is malformed: ", valid.message());
    if (!options.ca_file.empty()) tls.set_root_certificate_provider(files);
    if (!options.cert_file.empty()) tls.set_identity_certificate_provider(files);
  }
  return next::TlsCredentials(tls);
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

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const std::string& target,
                                                           const ChannelOptions& options) {
  RETURN_IF_ERROR(Check(options));
  ASSIGN_OR_RETURN(const auto credentials, Credentials(options));
  std::vector<std::unique_ptr<next::ClientInterceptorFactoryInterface>> interceptors;
  if (!options.api_key.empty()) {
    interceptors.push_back(std::make_unique<KeySender>("Bearer " + options.api_key));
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
  if (!options.server_name.empty()) settings.SetSslTargetNameOverride(options.server_name);
  return next::CreateCustomChannelWithInterceptors(target, credentials, settings,
                                                   std::move(interceptors));
}

}  // namespace tagbank
