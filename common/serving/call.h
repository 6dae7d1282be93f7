#ifndef TAGBANK_COMMON_SERVING_CALL_H_
#define TAGBANK_COMMON_SERVING_CALL_H_

#include <functional>
#include <stop_token>

#include "absl/time/time.h"
#include "common/serving/trace.h"

namespace grpc {
class ServerContext;
}

namespace tagbank {

// What a service knows of the call that it answers, however that arrived. `Call()` suits work that
// the process asks of itself.
struct Call {
  Trace trace = Trace::Continuing("");
  absl::Time deadline = absl::InfiniteFuture();
  // Whether the caller has gone or its deadline has passed. Any thread may ask.
  std::function<bool()> cancelled = [] { return false; };
  // Set for a gRPC call, so that its hops end with it.
  const grpc::ServerContext* context = nullptr;
  // The same for an HTTP call.
  std::stop_token hung_up = {};
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_CALL_H_
