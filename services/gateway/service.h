#ifndef TAGBANK_SERVICES_GATEWAY_SERVICE_H_
#define TAGBANK_SERVICES_GATEWAY_SERVICE_H_

#include <future>

#include "services/gateway/pipeline.h"
#include "tagbank/v1/annotator.grpc.pb.h"

namespace tagbank {

class GatewayService final : public v1::Annotator::Service {
 public:
  // A batch keeps up to `batch_width` of its images in flight.
  GatewayService(ModelStore& models, int batch_width)
      : models_(models), batch_width_(batch_width) {}

  // Call once. In-process channels exist only after their server has started, so calls wait for
  // this.
  void Connect(const Backends& backends);

  grpc::Status Annotate(grpc::ServerContext* context, const v1::AnnotateRequest* request,
                        v1::AnnotateResponse* response) override;
  grpc::Status BatchAnnotate(grpc::ServerContext* context, const v1::BatchAnnotateRequest* request,
                             v1::BatchAnnotateResponse* response) override;
  grpc::Status ListModels(grpc::ServerContext* context, const v1::ListModelsRequest* request,
                          v1::ListModelsResponse* response) override;

 private:
  ModelStore& models_;
  int batch_width_;
  std::promise<std::unique_ptr<Pipeline>> connection_;
  std::shared_future<std::unique_ptr<Pipeline>> pipeline_ = connection_.get_future();
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_SERVICE_H_
