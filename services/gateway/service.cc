#include "services/gateway/service.h"

#include "absl/log/log.h"
#include "common/rpc.h"
#include "common/status.h"
#include "common/worker_pool.h"

namespace tagbank {
namespace {

constexpr int kMaxBatchImages = 256;

NewHop HopsOf(const grpc::ServerContext& call) {
  return [&call] { return grpc::ClientContext::FromServerContext(call); };
}

v1::ImageResult ToResult(absl::StatusOr<v1::AnnotateResponse> annotation) {
  v1::ImageResult result;
  if (annotation.ok()) {
    *result.mutable_annotation() = *std::move(annotation);
  } else {
    const grpc::Status status = ToGrpc(annotation.status());
    result.mutable_error()->set_code(status.error_code());
    result.mutable_error()->set_message(status.error_message());
  }
  return result;
}

}  // namespace

void GatewayService::Connect(const Backends& backends) {
  connection_.set_value(std::make_unique<Pipeline>(models_, backends));
}

grpc::Status GatewayService::Annotate(grpc::ServerContext* context,
                                      const v1::AnnotateRequest* request,
                                      v1::AnnotateResponse* response) {
  return Handle(response, [&]() -> absl::StatusOr<v1::AnnotateResponse> {
    Pipeline& pipeline = *pipeline_.get();
    ASSIGN_OR_RETURN(Pipeline::Plan plan, pipeline.Prepare(request->settings()));
    RETURN_IF_ERROR(pipeline.EmbedTyped(plan, HopsOf(*context)));
    return pipeline.Annotate(plan, request->image(), HopsOf(*context));
  });
}

grpc::Status GatewayService::BatchAnnotate(grpc::ServerContext* context,
                                           const v1::BatchAnnotateRequest* request,
                                           v1::BatchAnnotateResponse* response) {
  return Handle(response, [&]() -> absl::StatusOr<v1::BatchAnnotateResponse> {
    const int count = request->images_size();
    if (count > kMaxBatchImages) {
      return Invalid("a batch has at most ", kMaxBatchImages, " images, not ", count);
    }
    Pipeline& pipeline = *pipeline_.get();
    ASSIGN_OR_RETURN(Pipeline::Plan plan, pipeline.Prepare(request->settings()));
    RETURN_IF_ERROR(pipeline.CheckReasoning(plan, HopsOf(*context)));
    if (count > 0) RETURN_IF_ERROR(pipeline.EmbedTyped(plan, HopsOf(*context)));
    std::vector<v1::ImageResult> results(count);
    // These threads only wait for the backends.
    WorkerPool(std::min(count, batch_width_)).ParallelFor(count, [&](int i) {
      results[i] = ToResult(pipeline.Annotate(plan, request->images(i), HopsOf(*context)));
    });
    v1::BatchAnnotateResponse batch;
    for (v1::ImageResult& result : results) batch.mutable_results()->Add(std::move(result));
    return batch;
  });
}

grpc::Status GatewayService::ListModels(grpc::ServerContext* /*context*/,
                                        const v1::ListModelsRequest* /*request*/,
                                        v1::ListModelsResponse* response) {
  return Handle(response, [&] {
    v1::ListModelsResponse list;
    for (const std::string& name : models_.Names()) {
      v1::ModelRef ref;
      ref.set_name(name);
      const auto model = models_.Get(ref);
      if (!model.ok()) {
        LOG(WARNING) << model.status().message();
        continue;
      }
      v1::ModelInfo& info = *list.add_models();
      info.set_name(name);
      info.set_digest((*model)->digest);
      *info.mutable_manifest() = (*model)->manifest;
    }
    return list;
  });
}

}  // namespace tagbank
