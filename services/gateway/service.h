#ifndef TAGBANK_SERVICES_GATEWAY_SERVICE_H_
#define TAGBANK_SERVICES_GATEWAY_SERVICE_H_

#include <memory>

#include "services/gateway/answer_metrics.h"
#include "services/gateway/pipeline.h"
#include "tagbank/v1/annotator.pb.h"

namespace tagbank {

// Answers each call with one version of one model: the one in use, or if the backends cannot serve
// that, another that they can.
class GatewayService {
 public:
  // A batch keeps up to `batch_width` of its images in flight.
  GatewayService(ModelStore& models, int batch_width)
      : models_(models), batch_width_(batch_width) {}

  // Call it once, before all else. In-process channels exist only after their server has started.
  void Connect(const Backends& backends);

  // Looks for new versions of the models, and moves to those that the backends can serve. Called
  // once before serving, which asks nothing of the backends, and then now and again.
  void Refresh();

  absl::StatusOr<v1::AnnotateResponse> Annotate(const Call& call, v1::AnnotateRequest request);
  absl::StatusOr<v1::BatchAnnotateResponse> BatchAnnotate(const Call& call,
                                                          v1::BatchAnnotateRequest request);
  absl::StatusOr<v1::ListModelsResponse> ListModels(const Call& call,
                                                    const v1::ListModelsRequest& request);

 private:
  // Has `work` do the whole call with one version after another, until the backends serve one.
  absl::Status WithSomeVersion(const v1::Settings& settings,
                               absl::FunctionRef<absl::Status(Pipeline::Plan&)> work);
  absl::Status Try(const std::string& name, const std::shared_ptr<const Model>& version);

  ModelStore& models_;
  int batch_width_;
  AnswerMetrics metrics_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_SERVICE_H_
