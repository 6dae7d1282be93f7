// What every gRPC hop shares: limits, contexts, and the border between the two kinds of status.
#ifndef TAGBANK_COMMON_RPC_H_
#define TAGBANK_COMMON_RPC_H_

#include <grpcpp/client_context.h>
#include <grpcpp/support/status.h>

#include <memory>

#include "absl/status/status.h"
#include "common/image_limits.h"
#include "common/serving/call.h"

namespace tagbank {

// Long messages are cut, since gRPC drops a call whose status outgrows its metadata limit.
grpc::Status ToGrpc(const absl::Status& status);
absl::Status FromGrpc(const grpc::Status& status);

// The context of a call that is made for `call`, with its deadline, cancellation and trace.
std::unique_ptr<grpc::ClientContext> NewHop(const Call& call);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_RPC_H_
