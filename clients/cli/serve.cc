#include "clients/cli/serve.h"

#include <semaphore.h>

#include <csignal>

#include "clients/cli/home.h"
#include "clients/cli/terminal.h"
#include "common/model_folder.h"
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

std::string NameOf(Role role) {
  std::string found;
  for (const auto& [name, named] : RoleNames()) {
    if (named == role) found = name;
  }
  return found;
}

absl::Status CheckBackends(const ServeOptions& options) {
  for (const std::string& backend : {options.features, options.classifier, options.reasoner}) {
    if (backend.empty() == (options.role == Role::kGateway)) {
      return Invalid("--role gateway needs all of --features, --classifier and --reasoner, and ",
                     "the other roles take none of them");
    }
  }
  return absl::OkStatus();
}

// Fetches and builds what the role lacks, and no more.
absl::StatusOr<ModelLocations> Prepare(const ServeOptions& options) {
  ModelLocations models;
  const bool runs_backbone = options.role == Role::kAll || options.role == Role::kFeatures;
  if (options.models.empty()) {
    models.root = ModelsFolder();
    // A reasoner is of use with no model, so it does not fetch the backbone to make one.
    if (options.role == Role::kReasoner && !IsModelFolder(DefaultModelFolder())) {
      Tell("there is no default model yet; `tagbank pull` makes it, for calls that need it");
    } else {
      RETURN_IF_ERROR(EnsureDefaultModel(options.threads));
    }
  } else {
    if (IsModelFolder(options.models)) {
      return Invalid("--models takes a folder of model folders, and ", options.models,
                     " is a model itself");
    }
    models.root = options.models;
    models.named[std::string(kDefaultModel)] = DefaultModelFolder();
    if (runs_backbone && !IsModelFolder(models.root / kDefaultModel)) {
      RETURN_IF_ERROR(EnsureDefaultModel(options.threads));
    }
  }
  if (runs_backbone) RETURN_IF_ERROR(EnsureBackbone());
  return models;
}

}  // namespace

std::map<std::string, Role> RoleNames() {
  return {{"all", Role::kAll},
          {"gateway", Role::kGateway},
          {"features", Role::kFeatures},
          {"classifier", Role::kClassifier},
          {"reasoner", Role::kReasoner}};
}

absl::Status RunServe(const ServeOptions& options) {
  RETURN_IF_ERROR(CheckBackends(options));
  ASSIGN_OR_RETURN(const ModelLocations models, Prepare(options));
  CatchStopSignals();
  ASSIGN_OR_RETURN(const auto server, Server::Start({.role = options.role,
                                                     .listen = options.listen,
                                                     .models = models,
                                                     .threads = options.threads,
                                                     .precision = options.precision,
                                                     .preload = true,
                                                     .features = options.features,
                                                     .classifier = options.classifier,
                                                     .reasoner = options.reasoner}));
  Tell(absl::StrCat(NameOf(options.role), " listening on ", server->address()));
  while (sem_wait(&stop_requests) != 0) continue;
  Tell("shutting down");
  return absl::OkStatus();
}

}  // namespace tagbank
