// Calls to a tagbank server. tagbank/v1/annotator.proto describes the messages and the errors.
#ifndef TAGBANK_CLIENTS_CPP_TAGBANK_CLIENT_H_
#define TAGBANK_CLIENTS_CPP_TAGBANK_CLIENT_H_

#include <chrono>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "tagbank/channel.h"
#include "tagbank/v1/annotator.pb.h"

namespace tagbank {

// Thread-safe, and copies share one channel. A call that outlasts its timeout, retries included,
// fails with DEADLINE_EXCEEDED.
class AnnotatorClient {
 public:
  // Timeout::max() is none.
  using Timeout = std::chrono::milliseconds;

  static constexpr Timeout kQueryTimeout = std::chrono::seconds(10);
  // Long enough for the largest image behind a full queue.
  static constexpr Timeout kImageTimeout = std::chrono::minutes(10);

  // See OpenChannel.
  static absl::StatusOr<AnnotatorClient> Connect(const std::string& target,
                                                 const ChannelOptions& options = {});
  explicit AnnotatorClient(const std::shared_ptr<grpc::Channel>& channel);

  absl::StatusOr<v1::AnnotateResponse> Annotate(const v1::AnnotateRequest& request,
                                                Timeout timeout = kImageTimeout) const;
  // A bad image fails only its own result.
  absl::StatusOr<v1::BatchAnnotateResponse> BatchAnnotate(const v1::BatchAnnotateRequest& request,
                                                          Timeout timeout = kImageTimeout) const;
  absl::StatusOr<v1::ListModelsResponse> ListModels(Timeout timeout = kQueryTimeout) const;

 private:
  // Keeps gRPC's headers, which are slow to compile, out of this one.
  class Stub;

  std::shared_ptr<const Stub> stub_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CPP_TAGBANK_CLIENT_H_
