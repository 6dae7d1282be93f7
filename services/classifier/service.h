#ifndef TAGBANK_SERVICES_CLASSIFIER_SERVICE_H_
#define TAGBANK_SERVICES_CLASSIFIER_SERVICE_H_

#include "common/model_store.h"
#include "common/serving/call.h"
#include "tagbank/v1/classifier.pb.h"

namespace tagbank {

// Scoring takes well under a millisecond, so it runs on the call's own thread and never queues
// behind a backbone pass.
class ClassifierService {
 public:
  explicit ClassifierService(ModelStore& models) : models_(models) {}

  absl::StatusOr<v1::ClassifyResponse> Classify(const Call& call,
                                                const v1::ClassifyRequest& request);
  absl::StatusOr<v1::ExplainResponse> Explain(const Call& call, const v1::ExplainRequest& request);

 private:
  ModelStore& models_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SERVICE_H_
