#include "clients/cli/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <optional>

#include "common/rpc.h"
#include "common/status.h"
#include "services/classifier/service.h"
#include "services/features/backbone/files.h"
#include "services/features/service.h"
#include "services/gateway/service.h"
#include "services/reasoner/service.h"

namespace tagbank {
namespace {

constexpr std::chrono::seconds kDrainTime(20);

bool Plays(const ServerOptions& options, Role role) {
  return options.role == role || options.role == Role::kAll;
}

}  // namespace

// In the order of their dependence, so that the server ends first.
struct Server::Parts {
  explicit Parts(const ServerOptions& options)
      : models(options.models),
        backbone(BackboneFolder(), options.precision),
        pool(Plays(options, Role::kFeatures) ? options.threads : 0),
        // A lone gateway cannot know how many cores its backends have.
        gateway(models, options.role == Role::kAll ? options.threads + 1 : 16) {}

  ModelStore models;
  Backbone backbone;
  WorkerPool pool;
  FeaturesService features{models, backbone, pool};
  ClassifierService classifier{models};
  ReasonerService reasoner{models};
  GatewayService gateway;
  std::unique_ptr<grpc::Server> server;
  std::string address;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  if (options.role == Role::kGateway &&
      (options.features.empty() || options.classifier.empty() || options.reasoner.empty())) {
    return Invalid("a lone gateway needs the addresses --features, --classifier and --reasoner");
  }
  const size_t colon = options.listen.rfind(':');
  if (!options.listen.empty() && (colon == std::string::npos || colon == 0)) {
    return Invalid("\"", options.listen, "\" is not HOST:PORT");
  }
  auto parts = std::make_unique<Parts>(options);
  if (Plays(options, Role::kFeatures)) {
    RETURN_IF_ERROR(ResolvePrecision(options.precision).status());
    if (options.preload) RETURN_IF_ERROR(parts->backbone.Preload());
  }

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // By default a second server would share the port in silence, and answer half the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  int port = 0;
  if (!options.listen.empty()) {
    builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &port);
  }
  std::vector<std::string> names;
  const auto offer = [&](Role role, grpc::Service& service, const char* name) {
    if (!Plays(options, role)) return;
    builder.RegisterService(&service);
    names.emplace_back(name);
  };
  offer(Role::kGateway, parts->gateway, v1::Annotator::service_full_name());
  offer(Role::kFeatures, parts->features, v1::Features::service_full_name());
  offer(Role::kClassifier, parts->classifier, v1::Classifier::service_full_name());
  offer(Role::kReasoner, parts->reasoner, v1::Reasoner::service_full_name());
  parts->server = builder.BuildAndStart();
  if (parts->server == nullptr) {
    return Invalid("cannot listen on ", options.listen,
                   ": the port is in use, or the address is not this machine's");
  }
  parts->address = absl::StrCat(options.listen.substr(0, colon), ":", port);

  if (options.role == Role::kAll) {
    const auto self = parts->server->InProcessChannel(ChannelSettings());
    parts->gateway.Connect({.features = self, .classifier = self, .reasoner = self});
  } else if (options.role == Role::kGateway) {
    parts->gateway.Connect({.features = Connect(options.features),
                            .classifier = Connect(options.classifier),
                            .reasoner = Connect(options.reasoner)});
  }
  for (const std::string& name : names) {
    parts->server->GetHealthCheckService()->SetServingStatus(name, true);
  }
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() {
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kDrainTime);
}

const std::string& Server::address() const { return parts_->address; }

std::shared_ptr<grpc::Channel> Server::channel() const {
  return parts_->server->InProcessChannel(ChannelSettings());
}

}  // namespace tagbank
