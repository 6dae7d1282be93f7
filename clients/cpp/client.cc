#include "tagbank/client.h"

#include <grpcpp/channel.h>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "common/status.h"
#include "tagbank/v1/annotator.grpc.pb.h"

namespace tagbank {

using Generated = v1::Annotator::Stub;

class AnnotatorClient::Stub {
 public:
  explicit Stub(const std::shared_ptr<grpc::Channel>& channel)
      : generated_(v1::Annotator::NewStub(channel)) {}

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Generated::*method)(grpc::ClientContext*,
                                                                  const Request&, Response*),
                                const Request& request, Timeout timeout) const {
    grpc::ClientContext context;
    // Abseil's times saturate where those of std::chrono would overflow.
    context.set_deadline(absl::ToChronoTime(absl::Now() + absl::FromChrono(timeout)));
    Response response;
    const grpc::Status status = ((*generated_).*method)(&context, request, &response);
    if (status.ok()) return response;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  }

 private:
  std::unique_ptr<Generated> generated_;
};

absl::StatusOr<AnnotatorClient> AnnotatorClient::Connect(const std::string& target,
                                                         const ChannelOptions& options) {
  ASSIGN_OR_RETURN(const auto channel, OpenChannel(target, options));
  return AnnotatorClient(channel);
}

AnnotatorClient::AnnotatorClient(const std::shared_ptr<grpc::Channel>& channel)
    : stub_(std::make_shared<Stub>(channel)) {}

absl::StatusOr<v1::AnnotateResponse> AnnotatorClient::Annotate(const v1::AnnotateRequest& request,
                                                               Timeout timeout) const {
  return stub_->Call(&Generated::Annotate, request, timeout);
}

absl::StatusOr<v1::BatchAnnotateResponse> AnnotatorClient::BatchAnnotate(
    const v1::BatchAnnotateRequest& request, Timeout timeout) const {
  return stub_->Call(&Generated::BatchAnnotate, request, timeout);
}

absl::StatusOr<v1::ListModelsResponse> AnnotatorClient::ListModels(Timeout timeout) const {
  return stub_->Call(&Generated::ListModels, v1::ListModelsRequest(), timeout);
}

}  // namespace tagbank
