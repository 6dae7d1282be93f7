#include "clients/cli/client.h"

#include <utility>

#include "common/serving/transport.h"
#include "common/status.h"

namespace tagbank {
namespace {

// Marks the failures that are not an image's own. The code alone cannot tell a missing model from
// a missing file.
constexpr std::string_view kFatal = "tagbank/fatal";

bool IsAboutImage(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsResourceExhausted(status) ||
         absl::IsInternal(status);
}

}  // namespace

template <typename Response>
absl::StatusOr<Response> Client::Explained(absl::StatusOr<Response> result) const {
  if (result.ok() || IsAboutImage(result.status())) return result;
  absl::Status status = result.status();
  if (absl::IsUnauthenticated(status)) {
    status = {status.code(), absl::StrCat(status.message(), "; set TAGBANK_API_KEY")};
  }
  if (!address_.empty()) status = InContext("cannot use the server at " + address_, status);
  status.SetPayload(kFatal, absl::Cord());
  return status;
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

bool Client::IsFatal(const absl::Status& status) { return status.GetPayload(kFatal).has_value(); }

}  // namespace tagbank
