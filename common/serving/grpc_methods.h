#ifndef TAGBANK_COMMON_SERVING_GRPC_METHODS_H_
#define TAGBANK_COMMON_SERVING_GRPC_METHODS_H_

#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/support/byte_buffer.h>

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

#include "common/serving/interceptor.h"
#include "common/status.h"

namespace tagbank {

// Unary gRPC methods, each behind an Interceptor. gRPC's own interceptors cannot refuse a call, and
// generated services read a whole request before any code of ours may.
class GrpcMethods {
 public:
  // See Interceptor for `admission`.
  explicit GrpcMethods(const Admission* admission) : admission_(admission) {}

  // Has `object` answer the method `name` of `service`, such as "tagbank.v1.Annotator".
  template <typename Object, typename Response, typename Parameter>
  void Add(const std::string& service, const std::string& name, Object& object,
           absl::StatusOr<Response> (Object::*method)(const Call&, Parameter)) {
    AddHandler(service, name,
               [&object, method](const Call& call, grpc::ByteBuffer& bytes) -> absl::Status {
                 std::remove_cvref_t<Parameter> request;
                 RETURN_IF_ERROR(Parse(bytes, request));
                 ASSIGN_OR_RETURN(const Response response,
                                  (object.*method)(call, std::move(request)));
                 return Serialize(response, bytes);
               });
  }

  // `builder`'s server must end before this does.
  void Register(grpc::ServerBuilder& builder);
  // The names of the services that have a method here.
  std::vector<std::string> services() const;

 private:
  // Reflection takes one name from each.
  struct Service final : grpc::Service {
    using grpc::Service::AddMethod;
  };

  // Replaces the bytes of the request with those of the response.
  using Handler = std::function<absl::Status(const Call&, grpc::ByteBuffer&)>;

  // Frees `bytes`.
  static absl::Status Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& request);
  static absl::Status Serialize(const google::protobuf::Message& response, grpc::ByteBuffer& bytes);

  void AddHandler(const std::string& service, const std::string& name, Handler handler);

  const Admission* admission_;
  std::map<std::string, Service> services_;
  // gRPC keeps pointers to these.
  std::deque<std::string> paths_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_GRPC_METHODS_H_
