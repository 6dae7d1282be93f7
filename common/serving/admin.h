#ifndef TAGBANK_COMMON_SERVING_ADMIN_H_
#define TAGBANK_COMMON_SERVING_ADMIN_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "common/serving/address.h"
#include "common/serving/http_port.h"

namespace tagbank {

// Answers GET /metrics, /healthz and /readyz on threads of its own, so that load cannot fail a
// probe.
class AdminPort final : public HttpHandler {
 public:
  // Sets the port of `address` to the one it bound. `ready` gives the reason for not being so.
  static absl::StatusOr<std::unique_ptr<AdminPort>> Open(Address& address,
                                                         std::function<absl::Status()> ready);

  HttpResponse Answer(const HttpRequest& request) const override;
  HttpResponse Reject(int status, std::string_view cause) const override;

 private:
  explicit AdminPort(std::function<absl::Status()> ready) : ready_(std::move(ready)) {}

  std::function<absl::Status()> ready_;
  std::unique_ptr<HttpPort> port_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_ADMIN_H_
