// The gateway's calls to one backend role: their retries, their metrics, and what a failure means
// to the gateway's own caller.
#ifndef TAGBANK_SERVICES_GATEWAY_HOP_H_
#define TAGBANK_SERVICES_GATEWAY_HOP_H_

#include <grpcpp/client_context.h>
#include <grpcpp/support/status.h>

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "common/serving/call.h"

namespace prometheus {
class Counter;
class Histogram;
}  // namespace prometheus

namespace tagbank {

enum class Retries : uint8_t {
  kNone,
  kUsual,
  // The request has an image, which may be what ends a replica, so a second loss stops the retries.
  kWary,
};

// Thread-safe.
class Hop {
 public:
  explicit Hop(std::string backend);

  // Calls `send` until a replica answers; the channel picks the next replica each time. The result
  // is UNAVAILABLE if none can be reached, and ABORTED if none has the model's version.
  absl::Status Send(const Call& call, Retries retries,
                    absl::FunctionRef<grpc::Status(grpc::ClientContext*)> send) const;

  // Whether Send failed because two replicas ended while they held the request.
  static bool EndedReplicas(const absl::Status& status);

 private:
  absl::Status ForCaller(const absl::Status& status) const;

  std::string backend_;
  prometheus::Histogram& seconds_;
  prometheus::Counter& retries_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_HOP_H_
