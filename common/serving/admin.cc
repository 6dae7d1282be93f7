#include "common/serving/admin.h"

#include "common/serving/metrics.h"
#include "common/status.h"

namespace tagbank {
namespace {

HttpResponse Line(int status, std::string_view text) {
  return {.status = status, .content_type = "text/plain", .body = absl::StrCat(text, "\n")};
}

}  // namespace

absl::StatusOr<std::unique_ptr<AdminPort>> AdminPort::Open(Address& address,
                                                           std::function<absl::Status()> ready) {
  std::unique_ptr<AdminPort> admin(new AdminPort(std::move(ready)));
  const HttpPortOptions options = {.max_connections = 64,
                                   .max_connection_age = absl::ZeroDuration()};
  ASSIGN_OR_RETURN(admin->port_, HttpPort::Open(address, options, *admin));
  return admin;
}

HttpResponse AdminPort::Answer(const HttpRequest& request) const {
  const std::string route = absl::StrCat(request.method, " ", request.path);
  if (route == "GET /metrics") {
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = MetricsText()};
  }
  if (route == "GET /healthz") return Line(200, "alive");
  if (route != "GET /readyz") return Line(404, "there are /metrics, /healthz and /readyz");
  const absl::Status status = ready_();
  return status.ok() ? Line(200, "ready") : Line(503, status.message());
}

HttpResponse AdminPort::Reject(int status, std::string_view cause) const {
  return Line(status, cause);
}

}  // namespace tagbank
