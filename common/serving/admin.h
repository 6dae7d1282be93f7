#ifndef TAGBANK_COMMON_SERVING_ADMIN_H_
#define TAGBANK_COMMON_SERVING_ADMIN_H_

#include <functional>
#include <memory>
#include <thread>

#include "absl/status/statusor.h"
#include "common/serving/address.h"

namespace httplib {
class Server;
}

namespace tagbank {

// Answers GET /metrics, /healthz and /readyz on threads of its own, so that load cannot fail a
// probe.
class AdminPort {
 public:
  // Sets the port of `address` to the one it bound. `ready` gives the reason for not being so.
  static absl::StatusOr<std::unique_ptr<AdminPort>> Open(Address& address,
                                                         std::function<absl::Status()> ready);
  AdminPort(const AdminPort&) = delete;
  AdminPort& operator=(const AdminPort&) = delete;
  ~AdminPort();

 private:
  explicit AdminPort(std::unique_ptr<httplib::Server> server);

  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_ADMIN_H_
