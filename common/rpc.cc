#include "common/rpc.h"

#include <grpcpp/server_context.h>

#include "common/utf8.h"

namespace tagbank {

grpc::Status ToGrpc(const absl::Status& status) {
  constexpr size_t kMaxMessage = 2000;
  return {static_cast<grpc::StatusCode>(status.code()),
          ValidUtf8(status.message().substr(0, kMaxMessage))};
}

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

std::unique_ptr<grpc::ClientContext> NewHop(const Call& call) {
  auto hop = call.context == nullptr ? std::make_unique<grpc::ClientContext>()
                                     : grpc::ClientContext::FromServerContext(*call.context);
  hop->set_deadline(absl::ToChronoTime(call.deadline));
  hop->AddMetadata(std::string(kTraceHeader), call.trace.Header());
  return hop;
}

}  // namespace tagbank
