#include "common/serving/grpc_methods.h"

#include <google/protobuf/message.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include "common/rpc.h"

namespace tagbank {
namespace {

using Stream = grpc::ServerUnaryStreamer<grpc::ByteBuffer, grpc::ByteBuffer>;
using Traits = grpc::SerializationTraits<google::protobuf::Message>;

Caller CallerOf(const grpc::ServerContext& context) {
  const auto header = [&context](std::string_view name) -> std::string {
    const auto found = context.client_metadata().find({name.data(), name.size()});
    if (found == context.client_metadata().end()) return "";
    return {found->second.data(), found->second.size()};
  };
  return {.address = context.peer(), .header = header};
}

Call CallOf(const grpc::ServerContext& context) {
  Call call;
  if (context.deadline() != std::chrono::system_clock::time_point::max()) {
    call.deadline = absl::FromChrono(context.deadline());
  }
  call.cancelled = [&context] { return context.IsCancelled(); };
  call.context = &context;
  return call;
}

}  // namespace

void GrpcMethods::Register(grpc::ServerBuilder& builder) {
  for (auto& [name, service] : services_) builder.RegisterService(&service);
}

std::vector<std::string> GrpcMethods::services() const {
  std::vector<std::string> names;
  names.reserve(services_.size());
  for (const auto& [name, service] : services_) names.push_back(name);
  return names;
}

absl::Status GrpcMethods::Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& request) {
  if (Traits::Deserialize(&bytes, &request).ok()) return absl::OkStatus();
  return Invalid("the request is not a ", request.GetTypeName(), ", or has text that is not UTF-8");
}

absl::Status GrpcMethods::Serialize(const google::protobuf::Message& response,
                                    grpc::ByteBuffer& bytes) {
  bool owned = false;
  return FromGrpc(Traits::Serialize(response, &bytes, &owned));
}

void GrpcMethods::AddHandler(const std::string& service, const std::string& name, Handler handler) {
  const auto answer = [interceptor = Interceptor(name, admission_), handler = std::move(handler)](
                          grpc::ServerContext* context, Stream* stream) {
    Call call = CallOf(*context);
    grpc::ByteBuffer bytes;
    const absl::Status status = interceptor.Run(CallerOf(*context), call, [&](Traffic& traffic) {
      // gRPC has then told the caller why: the message was too large, or there was no room for it.
      if (!stream->Read(&bytes)) return absl::CancelledError("the request did not arrive whole");
      RETURN_IF_ERROR(traffic.Receive(static_cast<int64_t>(bytes.Length())));
      RETURN_IF_ERROR(handler(call, bytes));
      traffic.Send(static_cast<int64_t>(bytes.Length()));
      return absl::OkStatus();
    });
    context->AddTrailingMetadata("x-request-id", call.trace.id);
    if (status.ok()) stream->WriteLast(bytes, {});
    return ToGrpc(status);
  };
  paths_.push_back(absl::StrCat("/", service, "/", name));
  services_[service].AddMethod(new grpc::internal::RpcServiceMethod(
      paths_.back().c_str(), grpc::internal::RpcMethod::BIDI_STREAMING,
      new grpc::internal::StreamedUnaryHandler<grpc::ByteBuffer, grpc::ByteBuffer>(answer)));
}

}  // namespace tagbank
