#include "services/classifier/service.h"

#include "common/rpc.h"
#include "common/status.h"
#include "services/classifier/scorer.h"

namespace tagbank {

grpc::Status ClassifierService::Classify(grpc::ServerContext* /*context*/,
                                         const v1::ClassifyRequest* request,
                                         v1::ClassifyResponse* response) {
  return Handle(response, [&]() -> absl::StatusOr<v1::ClassifyResponse> {
    ASSIGN_OR_RETURN(const auto model, models_.Get(request->model()));
    FeatureViews features;
    for (const v1::FeatureVector& feature : request->features()) {
      features.emplace_back(feature.values());
    }
    ASSIGN_OR_RETURN(const std::vector<float> scores, Score(*model, features));
    v1::ClassifyResponse result;
    result.mutable_scores()->Assign(scores.begin(), scores.end());
    return result;
  });
}

}  // namespace tagbank
