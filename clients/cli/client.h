// Calls to an Annotator, in this process or over the network.
#ifndef TAGBANK_CLIENTS_CLI_CLIENT_H_
#define TAGBANK_CLIENTS_CLI_CLIENT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/serving/remote.h"
#include "tagbank/client.h"

namespace tagbank {

// Thread-safe. Every call has a deadline, so a server that hangs cannot hang a command. Failures
// that are not the request's own are Fatal.
class Client {
 public:
  // `address` is HOST:PORT.
  static absl::StatusOr<Client> Of(const std::string& address, const RemoteSecurity& security);
  // `address` is empty for a channel within the process.
  explicit Client(const std::shared_ptr<grpc::Channel>& channel, std::string address = "");

  // Has the server check `settings`, without an image.
  absl::Status Check(const v1::Settings& settings) const;
  absl::StatusOr<v1::AnnotateResponse> Annotate(const v1::AnnotateRequest& request) const;
  absl::StatusOr<v1::ListModelsResponse> ListModels() const;

  // Whether a call failed for want of room at the time, and not for its own size.
  static bool IsBusy(const absl::Status& status);

 private:
  // Words a failure for the command line, and marks it if it is fatal.
  template <typename Response>
  absl::StatusOr<Response> Explained(absl::StatusOr<Response> result) const;

  AnnotatorClient annotator_;
  std::string address_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_CLIENT_H_
