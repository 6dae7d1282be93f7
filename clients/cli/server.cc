#include "clients/cli/server.h"

#include <grpcpp/health_check_service_interface.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "clients/web/page.h"
#include "common/serving/grpc_methods.h"
#include "common/serving/http_port.h"
#include "common/serving/transport.h"
#include "common/status.h"
#include "services/classifier/service.h"
#include "services/features/backbone/files.h"
#include "services/features/service.h"
#include "services/gateway/http/front.h"
#include "services/gateway/service.h"
#include "services/gateway/vision/service.h"
#include "services/reasoner/service.h"
#include "services/training/examples/feature_cache.h"

namespace tagbank {
namespace {

constexpr std::chrono::seconds kDrainTime(20);
constexpr int64_t kMib = 1 << 20;

int64_t MemoryBudget(const ServerOptions& options) {
  if (options.memory_budget_mib) return *options.memory_budget_mib * kMib;
  const int64_t at_rest = (options.Plays(Role::kFeatures) ? 550 : 128) * kMib;
  return std::max(128 * kMib, (AvailableMemory() - at_rest) / 5 * 4);
}

// By default glibc learns to keep freed blocks of up to 32 MiB, in up to eight heaps for each of
// the machine's cores, and a process then grows far past the memory that it uses.
void KeepLittleFreedMemory(int threads) {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  mallopt(M_ARENA_MAX, threads + 1);
}

}  // namespace

absl::Status CheckServable(const std::shared_ptr<const Model>& model) {
  RETURN_IF_ERROR(CheckRules(*model));
  return Extractor::For(model).status();
}

// In the order of their dependence, so that the ports end first.
struct Server::Parts {
  Parts(const ServerOptions& options, const ModelLocations& locations, const ApiKeys* keys)
      : options(options),
        models(locations, options.listen.empty() ? ModelStore::Check() : CheckServable),
        backbone(BackboneFolder(), options.precision),
        calls(Budget::OfCalls(options.max_calls)),
        memory(Budget::OfMemory(MemoryBudget(options))),
        admission{.keys = keys, .calls = calls, .memory = memory} {
    if (options.Plays(Role::kFeatures)) {
      features.emplace(models, backbone, memory,
                       FeaturesLimits{.threads = options.threads,
                                      .queue = options.queue.value_or(64 + (8 * options.threads))},
                       CachedSubjects(options.feature_cache, options.precision));
    }
    // A lone gateway cannot know how many cores its backends have.
    if (options.Plays(Role::kGateway)) {
      vision.emplace(gateway.emplace(models, features ? options.threads + 1 : 16));
    }
  }

  void Offer(GrpcMethods& methods) {
    if (gateway && vision) {
      const std::string name = "tagbank.v1.Annotator";
      methods.Add(name, "Annotate", *gateway, &GatewayService::Annotate);
      methods.Add(name, "BatchAnnotate", *gateway, &GatewayService::BatchAnnotate);
      methods.Add(name, "ListModels", *gateway, &GatewayService::ListModels);
      methods.Add("google.cloud.vision.v1.ImageAnnotator", "BatchAnnotateImages", *vision,
                  &VisionService::BatchAnnotateImages);
    }
    if (features) {
      const std::string name = "tagbank.v1.Features";
      methods.Add(name, "Extract", *features, &FeaturesService::Extract);
      methods.Add(name, "EmbedText", *features, &FeaturesService::EmbedText);
    }
    if (options.Plays(Role::kClassifier)) {
      const std::string name = "tagbank.v1.Classifier";
      methods.Add(name, "Classify", classifier, &ClassifierService::Classify);
      methods.Add(name, "Explain", classifier, &ClassifierService::Explain);
    }
    if (options.Plays(Role::kReasoner)) {
      methods.Add("tagbank.v1.Reasoner", "Reason", reasoner, &ReasonerService::Reason);
    }
  }

  absl::Status ConnectGateway(GatewayService& service) {
    if (options.role == Role::kAll) {
      Offer(inner_methods);
      inner = ServeInProcess(inner_methods);
      backends.features = backends.classifier = backends.reasoner = InProcessChannel(*inner);
    } else {
      ASSIGN_OR_RETURN(backends.features, Connect(options.features, options.backends));
      ASSIGN_OR_RETURN(backends.classifier, Connect(options.classifier, options.backends));
      ASSIGN_OR_RETURN(backends.reasoner, Connect(options.reasoner, options.backends));
    }
    service.Connect(backends);
    return absl::OkStatus();
  }

  void Refresh() { gateway ? gateway->Refresh() : models.Refresh(); }

  absl::Status OpenPort() {
    if (features) RETURN_IF_ERROR(backbone.Preload());
    Refresh();
    Offer(outer_methods);
    ASSIGN_OR_RETURN(address, Address::Parse(options.listen));
    const PortOptions port = {
        .tls = options.tls,
        .max_connection_age = absl::Seconds(options.max_connection_age_seconds),
        .buffer_bytes = std::max(96 * kMib, memory.limit() / 4)};
    ASSIGN_OR_RETURN(outer, Listen(outer_methods, port, address));
    for (const std::string& name : outer_methods.services()) {
      outer->GetHealthCheckService()->SetServingStatus(name, true);
    }
    return absl::OkStatus();
  }

  absl::Status OpenHttpPort() {
    if (!gateway || !vision || options.http.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(http_address, Address::Parse(options.http));
    SiteGuard guard = {.keys = admission.keys != nullptr,
                       .certificates = !options.tls.ca.empty(),
                       .hosts = options.http_hosts};
    guard.hosts.push_back(http_address.host);
    HttpFront& routes = front.emplace(admission, std::move(guard));
    for (const Route& route : GatewayRoutes(*gateway, *vision)) routes.Add(route);
    if (options.Plays(Role::kReasoner)) {
      routes.Add(ReasonRoute(std::bind_front(&ReasonerService::Reason, &reasoner)));
    }
    for (const WebFile& file : WebFiles()) routes.AddFile(file.path, file.content_type, file.bytes);
    // Beyond the calls, there is room for as many idle callers as a small limit on files allows.
    const HttpPortOptions port = {
        .tls = options.tls,
        .max_connections = options.max_calls + 512,
        .max_connection_age = absl::Seconds(options.max_connection_age_seconds)};
    ASSIGN_OR_RETURN(http, HttpPort::Open(http_address, port, routes));
    return absl::OkStatus();
  }

  ServerOptions options;
  ModelStore models;
  Backbone backbone;
  Budget calls;
  Budget memory;
  Admission admission;
  std::optional<FeaturesService> features;
  ClassifierService classifier{models};
  ReasonerService reasoner{models};
  Backends backends;
  std::optional<GatewayService> gateway;
  std::optional<VisionService> vision;
  // Hops within the process have a server of their own, which asks nothing of them and outlives
  // the calls that they serve.
  GrpcMethods inner_methods{nullptr};
  std::unique_ptr<grpc::Server> inner;
  GrpcMethods outer_methods{&admission};
  std::unique_ptr<grpc::Server> outer;
  Address address;
  std::optional<HttpFront> front;
  std::unique_ptr<HttpPort> http;
  Address http_address;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options,
                                                      const ModelLocations& models,
                                                      const ApiKeys* keys) {
  if (options.Plays(Role::kFeatures)) RETURN_IF_ERROR(ResolvePrecision(options.precision).status());
  KeepLittleFreedMemory(options.Plays(Role::kFeatures) ? options.threads : 0);
  auto parts = std::make_unique<Parts>(options, models, keys);
  if (parts->gateway) RETURN_IF_ERROR(parts->ConnectGateway(*parts->gateway));
  if (!options.listen.empty()) RETURN_IF_ERROR(parts->OpenPort());
  RETURN_IF_ERROR(parts->OpenHttpPort());
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  const auto deadline = std::chrono::system_clock::now() + kDrainTime;
  TurnUnready();
  if (parts_->http) parts_->http->Close(absl::FromChrono(deadline));
  if (parts_->outer) parts_->outer->Shutdown(deadline);
  parts_->http.reset();
  if (parts_->inner) parts_->inner->Shutdown(deadline);
}

std::string Server::address() const { return parts_->address.ToString(); }

std::string Server::http_address() const { return parts_->http_address.ToString(); }

std::shared_ptr<grpc::Channel> Server::channel() const { return parts_->backends.features; }

absl::Status Server::ReachBackends() const {
  if (parts_->options.role != Role::kGateway) return absl::OkStatus();
  const Backends& backends = parts_->backends;
  absl::Status status;
  for (const auto& [name, channel] : {std::pair{"features", backends.features},
                                      {"classifier", backends.classifier},
                                      {"reasoner", backends.reasoner}}) {
    if (channel->GetState(/*try_to_connect=*/true) != GRPC_CHANNEL_READY) {
      status.Update(absl::UnavailableError(absl::StrCat("not yet connected to --", name)));
    }
  }
  return status;
}

void Server::Refresh() { parts_->Refresh(); }

void Server::TurnUnready() {
  if (parts_->outer) parts_->outer->GetHealthCheckService()->Shutdown();
  if (parts_->http) parts_->http->EndKeepAlive();
}

}  // namespace tagbank
