#include "common/serving/admin.h"

#include <httplib.h>

#include "absl/strings/str_cat.h"
#include "common/serving/metrics.h"

namespace tagbank {

absl::StatusOr<std::unique_ptr<AdminPort>> AdminPort::Open(Address& address,
                                                           std::function<absl::Status()> ready) {
  using httplib::Request;
  using httplib::Response;
  auto server = std::make_unique<httplib::Server>();
  server->new_task_queue = [] { return new httplib::ThreadPool(1, 32, 64); };
  server->set_payload_max_length(0).set_keep_alive_max_count(1).set_keep_alive_timeout(2);
  // The default is SO_REUSEPORT, with which a second server would share the port in silence.
  server->set_socket_options(
      [](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  server->Get("/metrics", [](const Request& /*request*/, Response& response) {
    response.set_content(MetricsText(), "text/plain; version=0.0.4; charset=utf-8");
  });
  server->Get("/healthz", [](const Request& /*request*/, Response& response) {
    response.set_content("alive\n", "text/plain");
  });
  server->Get("/readyz",
              [ready = std::move(ready)](const Request& /*request*/, Response& response) {
                const absl::Status status = ready();
                if (!status.ok()) response.status = httplib::ServiceUnavailable_503;
                response.set_content(absl::StrCat(status.ok() ? "ready" : status.message(), "\n"),
                                     "text/plain");
              });
  const std::string wanted = address.ToString();
  const bool bound = address.port == 0 ? (address.port = server->bind_to_any_port(address.host)) > 0
                                       : server->bind_to_port(address.host, address.port);
  if (!bound) return CannotListen(wanted);
  return std::unique_ptr<AdminPort>(new AdminPort(std::move(server)));
}

AdminPort::AdminPort(std::unique_ptr<httplib::Server> server)
    : server_(std::move(server)), thread_([this] { server_->listen_after_bind(); }) {
  server_->wait_until_ready();
}

AdminPort::~AdminPort() { server_->stop(); }

}  // namespace tagbank
