// What every gRPC hop shares: limits, channels, and the border between the two kinds of status.
#ifndef TAGBANK_COMMON_RPC_H_
#define TAGBANK_COMMON_RPC_H_

#include <grpcpp/channel.h>
#include <grpcpp/support/channel_arguments.h>
#include <grpcpp/support/status.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "common/image_limits.h"

namespace tagbank {

// The largest image, with room for its settings.
inline constexpr int kMaxMessageBytes = kMaxImageBytes + (4 << 20);

// Fails for an image of over kMaxImageBytes.
absl::Status CheckImageSize(std::string_view image);

// Long messages are cut, since gRPC drops a call whose status outgrows its metadata limit.
grpc::Status ToGrpc(const absl::Status& status);
absl::Status FromGrpc(const grpc::Status& status);

// The settings of all our channels, in-process ones too.
grpc::ChannelArguments ChannelSettings();
std::shared_ptr<grpc::Channel> Connect(const std::string& address);

// The body of a handler: `work` returns a StatusOr of the response. An exception from a library
// fails this call alone.
template <typename Response, typename Work>
grpc::Status Handle(Response* response, const Work& work) {
  try {
    absl::StatusOr<Response> result = work();
    if (!result.ok()) return ToGrpc(result.status());
    *response = *std::move(result);
    return grpc::Status::OK;
  } catch (const std::exception& error) {
    return ToGrpc(absl::InternalError(error.what()));
  }
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_RPC_H_
