#include "common/rpc.h"

#include <glib.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "common/status.h"

namespace tagbank {

absl::Status CheckImageSize(std::string_view image) {
  if (image.size() <= kMaxImageBytes) return absl::OkStatus();
  return Invalid("the image is larger than the limit of ", kMaxImageBytes >> 20, " MiB");
}

grpc::Status ToGrpc(const absl::Status& status) {
  constexpr size_t kMaxMessage = 2000;
  const std::string message(status.message().substr(0, kMaxMessage));
  const std::unique_ptr<char, decltype(&g_free)> valid(g_utf8_make_valid(message.c_str(), -1),
                                                       &g_free);
  return {static_cast<grpc::StatusCode>(status.code()), valid.get()};
}

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

grpc::ChannelArguments ChannelSettings() {
  grpc::ChannelArguments settings;
  settings.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // gRPC would otherwise back off for up to two minutes from a backend that has come back.
  settings.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  settings.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  return settings;
}

std::shared_ptr<grpc::Channel> Connect(const std::string& address) {
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), ChannelSettings());
}

}  // namespace tagbank
