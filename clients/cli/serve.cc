#include "clients/cli/serve.h"

#include <semaphore.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "clients/cli/home.h"
#include "common/model_folder.h"
#include "common/name_in.h"
#include "common/serving/admin.h"
#include "common/serving/api_keys.h"
#include "common/serving/metrics.h"
#include "common/status.h"

namespace tagbank {
namespace {

// Libraries start threads before main does, so the signals cannot simply be blocked and awaited.
sem_t stop_requests;

// A second signal of the same kind ends the process at once.
void CatchStopSignals() {
  sem_init(&stop_requests, /*pshared=*/0, /*value=*/0);
  struct sigaction action = {};
  action.sa_handler = [](int /*signal*/) { sem_post(&stop_requests); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

// Once its buffers have been full, gRPC refuses all calls and connections long after they
// have emptied. With these limits out of reach it only ends the calls that do not
// fit. It reads them once, and from the environment alone.
void KeepServingAfterFloods() {
  setenv("GRPC_EXPERIMENTAL_TARGET_MEMORY_PRESSURE", "2", /*replace=*/1);
  setenv("GRPC_EXPERIMENTAL_MEMORY_PRESSURE_THRESHOLD", "2", /*replace=*/1);
}

// Whether a signal came within `time`.
bool AwaitStop(absl::Duration time) {
  const timespec end = absl::ToTimespec(absl::Now() + time);
  while (sem_timedwait(&stop_requests, &end) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

absl::Status CheckRole(const ServerOptions& options) {
  if (!options.http.empty() && !options.Plays(Role::kGateway)) {
    return Invalid("--http needs --role all or --role gateway");
  }
  for (const std::string& backend : {options.features, options.classifier, options.reasoner}) {
    if (backend.empty() == (options.role == Role::kGateway)) {
      return Invalid("--role gateway needs all of --features, --classifier and --reasoner, and ",
                     "the other roles take none of them");
    }
  }
  return absl::OkStatus();
}

ServeOptions WithDefaultPorts(ServeOptions options) {
  ServerOptions& server = options.server;
  if (!server.listen.empty()) return options;
  server.listen = kDefaultListen;
  if (server.http.empty() && server.Plays(Role::kGateway)) server.http = kDefaultHttp;
  return options;
}

absl::Status CheckExposure(const ServeOptions& options, const std::string& port) {
  if (port.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Address address, Address::Parse(port));
  const TlsFiles& tls = options.server.tls;
  if (address.IsLoopback() || !tls.ca.empty() || options.allow_unauthenticated) {
    return absl::OkStatus();
  }
  if (options.api_keys.empty()) {
    return Invalid("other machines could reach ", address.ToString(),
                   ", so it needs --api-keys or --tls-client-ca; or else say "
                   "--allow-unauthenticated, and anyone who reaches it may use it");
  }
  if (tls.cert.empty()) {
    Log(LogLevel::kWarning, "without --tls-cert, keys and pictures cross the network as they are");
  }
  return absl::OkStatus();
}

// Reads the keys, and checks the certificates, which the ports read for themselves.
absl::Status LoadSecrets(const ServerOptions& options, ApiKeys* keys) {
  absl::Status status = keys == nullptr ? absl::OkStatus() : keys->Load();
  status.Update(CheckTls(options.tls, "server"));
  status.Update(CheckTls(options.backends.files, "backend"));
  return status;
}

// Fetches and builds what the role lacks, and no more.
absl::StatusOr<ModelLocations> Prepare(const ServeOptions& options) {
  ASSIGN_OR_RETURN(const fs::path root, ModelsRoot(options.models));
  const bool runs_backbone = options.server.Plays(Role::kFeatures);
  if (options.models.empty()) {
    // A reasoner is of use with no model, so it does not fetch the backbone to make one.
    if (options.server.role == Role::kReasoner && !IsModelFolder(DefaultModelFolder())) {
      Log(LogLevel::kInfo,
          "there is no default model yet; `tagbank pull` makes it, for calls that need it");
    } else {
      RETURN_IF_ERROR(EnsureDefaultModel(options.server.threads));
    }
  } else if (runs_backbone && !IsModelFolder(root / kDefaultModel)) {
    RETURN_IF_ERROR(EnsureDefaultModel(options.server.threads));
  }
  if (runs_backbone) RETURN_IF_ERROR(EnsureBackbone());
  return ModelsIn(root);
}

// What /readyz says. Thread-safe.
class Readiness {
 public:
  absl::Status Get() const {
    const absl::MutexLock lock(mutex_);
    return status_;
  }

  void Set(absl::Status status) {
    const absl::MutexLock lock(mutex_);
    status_ = std::move(status);
  }

 private:
  mutable absl::Mutex mutex_;
  absl::Status status_ ABSL_GUARDED_BY(mutex_) = absl::UnavailableError("starting");
};

// A gateway is ready once it has reached its backends, so that a rollout with wrong settings stops.
// It stays so when they fail, or their fault would take every gateway out too.
void ServeUntilStopped(const ServeOptions& options, ApiKeys* keys, Server& server,
                       Readiness& readiness) {
  const absl::Duration period =
      options.reload_seconds > 0 ? absl::Seconds(options.reload_seconds) : absl::InfiniteDuration();
  absl::Time reload = absl::Now() + period;
  absl::Status secrets;
  do {
    if (!readiness.Get().ok()) readiness.Set(server.ReachBackends());
    if (absl::Now() < reload) continue;
    const absl::Status before = std::exchange(secrets, LoadSecrets(options.server, keys));
    if (!secrets.ok() && secrets != before) Log(LogLevel::kError, secrets.message());
    server.Refresh();
    reload = absl::Now() + period;
  } while (!AwaitStop(readiness.Get().ok() ? reload - absl::Now() : absl::Milliseconds(50)));
}

}  // namespace

std::map<std::string, Role> RoleNames() {
  return {{"all", Role::kAll},
          {"gateway", Role::kGateway},
          {"features", Role::kFeatures},
          {"classifier", Role::kClassifier},
          {"reasoner", Role::kReasoner}};
}

absl::Status RunServe(const ServeOptions& given) {
  const ServeOptions options = WithDefaultPorts(given);
  KeepServingAfterFloods();
  StartLog(options.log_level);
  const absl::Cleanup flush = FlushLog;
  RETURN_IF_ERROR(CheckRole(options.server));
  RETURN_IF_ERROR(CheckExposure(options, options.server.listen));
  RETURN_IF_ERROR(CheckExposure(options, options.server.http));
  const auto keys =
      options.api_keys.empty() ? nullptr : std::make_unique<ApiKeys>(options.api_keys);
  RETURN_IF_ERROR(LoadSecrets(options.server, keys.get()));
  const std::string role = NameIn(RoleNames(), options.server.role);
  Gauges("tagbank_build_info", "The program's version and role.")
      .Add({{"version", TAGBANK_VERSION}, {"role", role}})
      .Set(1);

  // It opens first, so that a long download does not look like a dead process.
  Readiness readiness;
  std::unique_ptr<AdminPort> admin;
  if (!options.admin.empty()) {
    ASSIGN_OR_RETURN(Address address, Address::Parse(options.admin));
    ASSIGN_OR_RETURN(admin, AdminPort::Open(address, [&] { return readiness.Get(); }));
    Announce("admin port is " + address.ToString());
  }

  ASSIGN_OR_RETURN(const ModelLocations models, Prepare(options));
  CatchStopSignals();
  ASSIGN_OR_RETURN(const auto server, Server::Start(options.server, models, keys.get()));
  readiness.Set(server->ReachBackends());
  if (!options.server.http.empty()) {
    Announce("http port is " + server->http_address());
    Announce(absl::StrCat("the page is at ", options.server.tls.cert.empty() ? "http" : "https",
                          "://", server->http_address(), "/"));
  }
  Announce(absl::StrCat(role, " listening on ", server->address()));
  ServeUntilStopped(options, keys.get(), *server, readiness);

  // Callers need some time to hear that this replica is leaving.
  Announce("shutting down");
  readiness.Set(absl::UnavailableError("shutting down"));
  server->TurnUnready();
  absl::SleepFor(absl::Seconds(options.drain_delay_seconds));
  return absl::OkStatus();
}

}  // namespace tagbank
