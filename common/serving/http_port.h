#ifndef TAGBANK_COMMON_SERVING_HTTP_PORT_H_
#define TAGBANK_COMMON_SERVING_HTTP_PORT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/serving/address.h"
#include "common/serving/http.h"
#include "common/serving/tls.h"

namespace tagbank {

struct HttpPortOptions {
  // Read again every few seconds.
  TlsFiles tls = {};
  // Past this, a new caller takes the place of the one that has been idle longest, or waits.
  int max_connections = 0;
  // An older connection ends with its next answer, so that callers find new replicas.
  absl::Duration max_connection_age;
};

// Serves HTTP/1.1, with a thread for each connection.
class HttpPort {
 public:
  // Sets the port of `address` to the one it bound. `handler` outlives the port.
  static absl::StatusOr<std::unique_ptr<HttpPort>> Open(Address& address,
                                                        const HttpPortOptions& options,
                                                        const HttpHandler& handler);
  // Waits for the calls that Close has left running. Without Close, they are cancelled.
  virtual ~HttpPort() = default;

  // From now on, each answer ends its connection.
  virtual void EndKeepAlive() = 0;
  // Takes no more connections, and cancels the calls that run past `deadline`. Does not wait.
  virtual void Close(absl::Time deadline) = 0;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_HTTP_PORT_H_
