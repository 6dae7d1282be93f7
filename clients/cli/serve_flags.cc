#include "clients/cli/serve_flags.h"

#include "absl/strings/str_cat.h"
#include "clients/cli/flag_kinds.h"

namespace tagbank {

void ServeFlags(CLI::App& command, ServeOptions& options) {
  constexpr int kDay = 24 * 60 * 60;
  ServerOptions& server = options.server;
  AddChoice(command, "--role", server.role, RoleNames(), "The service to run");
  AddAddress(command, "--listen", server.listen,
             absl::StrCat("For gRPC; port 0 picks a free one (default: ", kDefaultListen, ")"));
  AddAddress(
      command, "--http", server.http,
      absl::StrCat("For HTTP and the page (default: ", kDefaultHttp, "; with --listen, none)"));
  AddAddress(command, "--admin", options.admin, "For /metrics, /healthz and /readyz");
  AddExistingFolder(command, "--models", options.models,
                    "A folder of model folders, served by their names");
  AddNumber(command, "--reload", "SECONDS", options.reload_seconds, 0.0, 1.0 * kDay,
            "How often to look for new models and keys; 0 is never (default: 5)");
  AddThreads(command, server.threads);
  AddPrecision(command, server.precision);
  AddChoice(command, "--log-level", options.log_level,
            {{"debug", LogLevel::kDebug},
             {"info", LogLevel::kInfo},
             {"warning", LogLevel::kWarning},
             {"error", LogLevel::kError}},
            "The least that is logged");

  command.option_defaults()->group("Security");
  CLI::Option* cert = AddIdentity(command, "--tls", server.tls, "Serve TLS with this certificate");
  CLI::Option* authorities = AddText(command, "--tls-client-ca", "FILE", server.tls.ca,
                                     "Callers need a certificate from these authorities");
  CLI::Option* keys =
      AddText(command, "--api-keys", "FILE", options.api_keys, "Callers need one of its lines");
  command
      .add_flag("--allow-unauthenticated", options.allow_unauthenticated,
                "Listen beyond loopback with neither; anyone who reaches the port may use it")
      ->excludes(keys, authorities->needs(cert));
  AddList(command, "--http-host", "NAME", server.http_hosts,
          "With neither, HTTP callers may use these names as well as localhost");

  command.option_defaults()->group("Load");
  AddNumber(command, "--max-calls", "N", server.max_calls, 1, 10'000,
            "Calls in flight; more are refused (default: 256)");
  AddNumber(command, "--queue", "N", server.queue, 1, 10'000,
            "Images that may wait in each lane (default: 64, and 8 more a thread)");
  AddNumber(command, "--memory-budget", "MIB", server.memory_budget_mib, 16, 1 << 24,
            "For bytes and pixels in flight (default: from the memory limit)");
  AddNumber(command, "--max-connection-age", "SECONDS", server.max_connection_age_seconds, 1, kDay,
            "Callers then connect again, and find new replicas (default: 60)");
  AddNumber(command, "--drain-delay", "SECONDS", options.drain_delay_seconds, 0.0, 3600.0,
            "How long to go on serving after SIGTERM (default: 0)");

  command.option_defaults()->group("A lone gateway's backends");
  CLI::Option* features = AddAddress(command, "--features", server.features, "The feature service");
  AddAddress(command, "--classifier", server.classifier, "The classifier");
  AddAddress(command, "--reasoner", server.reasoner, "The reasoner");
  AddRemoteSecurity(command, "--backend-tls", "--backend", server.backends, features);
}

}  // namespace tagbank
