#include "clients/cli/client.h"

#include <utility>

#include "clients/cli/fatal.h"
#include "common/resources.h"
#include "common/serving/too_large.h"
#include "common/serving/transport.h"
#include "common/status.h"

namespace tagbank {

template <typename Response>
absl::StatusOr<Response> Client::Explained(absl::StatusOr<Response> result) const {
  if (result.ok()) return result;
  absl::Status status = result.status();
  if (IsTooLarge(status) && address_.empty()) {
    // The services' own message names a flag that only `serve` has.
    return absl::ResourceExhaustedError(absl::StrCat("the image is too large for the ",
                                                     AvailableMemory() >> 20,
                                                     " MiB of memory that this process may use"));
  }
  if (IsTooLarge(status) || absl::IsInvalidArgument(status) || absl::IsInternal(status))
    return status;
  if (absl::IsResourceExhausted(status)) return Fatal(status);
  if (absl::IsUnauthenticated(status)) {
    status = {status.code(), absl::StrCat(status.message(), "; set TAGBANK_API_KEY")};
  }
  return Fatal(address_.empty() ? status
                                : InContext("cannot use the server at " + address_, status));
}

absl::StatusOr<Client> Client::Of(const std::string& address, const RemoteSecurity& security) {
  ASSIGN_OR_RETURN(const auto channel, Connect(address, security));
  return Client(channel, address);
}

Client::Client(const std::shared_ptr<grpc::Channel>& channel, std::string address)
    : annotator_(channel), address_(std::move(address)) {}

absl::Status Client::Check(const v1::Settings& settings) const {
  v1::BatchAnnotateRequest request;
  *request.mutable_settings() = settings;
  return Explained(annotator_.BatchAnnotate(request, AnnotatorClient::kQueryTimeout)).status();
}

absl::StatusOr<v1::AnnotateResponse> Client::Annotate(const v1::AnnotateRequest& request) const {
  return Explained(annotator_.Annotate(request));
}

absl::StatusOr<v1::ListModelsResponse> Client::ListModels() const {
  return Explained(annotator_.ListModels());
}

bool Client::IsBusy(const absl::Status& status) {
  return absl::IsResourceExhausted(status) && IsFatal(status);
}

}  // namespace tagbank
