#include "clients/cli/client.h"

#include <chrono>
#include <utility>

#include "common/rpc.h"
#include "common/serving/transport.h"
#include "common/status.h"
#include "tagbank/v1/annotator.grpc.pb.h"

namespace tagbank {
namespace {

using Stub = v1::Annotator::Stub;

constexpr std::chrono::seconds kQueryDeadline{10};
// Long enough for the largest image behind a full queue.
constexpr std::chrono::minutes kImageDeadline{10};

// Marks the failures that are not an image's own. The code alone cannot tell a missing model from
// a missing file.
constexpr std::string_view kFatal = "tagbank/fatal";

bool IsAboutImage(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsResourceExhausted(status) ||
         absl::IsInternal(status);
}

}  // namespace

struct Client::Connection {
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request, std::chrono::seconds deadline) const {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + deadline);
    Response response;
    absl::Status status = FromGrpc(((*stub).*method)(&context, request, &response));
    if (status.ok()) return response;
    if (IsAboutImage(status)) return status;
    if (absl::IsUnauthenticated(status)) {
      status = {status.code(), absl::StrCat(status.message(), "; set TAGBANK_API_KEY")};
    }
    if (!address.empty()) status = InContext("cannot use the server at " + address, status);
    status.SetPayload(kFatal, absl::Cord());
    return status;
  }

  std::unique_ptr<Stub> stub;
  std::string address;  // Empty in process.
};

absl::StatusOr<Client> Client::Of(const std::string& address, const RemoteSecurity& security) {
  ASSIGN_OR_RETURN(const auto channel, Connect(address, security));
  return Client(channel, address);
}

Client::Client(const std::shared_ptr<grpc::Channel>& channel, std::string address)
    : connection_(new Connection{v1::Annotator::NewStub(channel), std::move(address)}) {}

absl::Status Client::Check(const v1::Settings& settings) const {
  v1::BatchAnnotateRequest request;
  *request.mutable_settings() = settings;
  return connection_->Call(&Stub::BatchAnnotate, request, kQueryDeadline).status();
}

absl::StatusOr<v1::AnnotateResponse> Client::Annotate(const v1::AnnotateRequest& request) const {
  return connection_->Call(&Stub::Annotate, request, kImageDeadline);
}

absl::StatusOr<v1::ListModelsResponse> Client::ListModels() const {
  return connection_->Call(&Stub::ListModels, v1::ListModelsRequest(), kQueryDeadline);
}

bool Client::IsFatal(const absl::Status& status) { return status.GetPayload(kFatal).has_value(); }

}  // namespace tagbank
