#ifndef TAGBANK_SERVICES_CLASSIFIER_SERVICE_H_
#define TAGBANK_SERVICES_CLASSIFIER_SERVICE_H_

#include "common/model_store.h"
#include "tagbank/v1/classifier.grpc.pb.h"

namespace tagbank {

// Scoring takes well under a millisecond, so it runs on the call's own thread and never queues
// behind a backbone pass.
class ClassifierService final : public v1::Classifier::Service {
 public:
  explicit ClassifierService(ModelStore& models) : models_(models) {}

  grpc::Status Classify(grpc::ServerContext* context, const v1::ClassifyRequest* request,
                        v1::ClassifyResponse* response) override;
  grpc::Status Explain(grpc::ServerContext* context, const v1::ExplainRequest* request,
                       v1::ExplainResponse* response) override;

 private:
  ModelStore& models_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SERVICE_H_
