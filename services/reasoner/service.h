#ifndef TAGBANK_SERVICES_REASONER_SERVICE_H_
#define TAGBANK_SERVICES_REASONER_SERVICE_H_

#include "common/model_store.h"
#include "common/serving/call.h"
#include "services/reasoner/model_reasoner.h"
#include "tagbank/v1/reasoner.pb.h"

namespace tagbank {

// Reasoning takes microseconds, so it runs on the call's own thread.
class ReasonerService {
 public:
  explicit ReasonerService(ModelStore& models) : models_(models) {}

  absl::StatusOr<v1::ReasonResponse> Reason(const Call& call, const v1::ReasonRequest& request);

 private:
  static constexpr size_t kRuleSets = 16;

  absl::StatusOr<std::shared_ptr<const ModelReasoner>> ReasonerFor(
      const v1::ReasonRequest& request);

  ModelStore& models_;
  PerModel<ModelReasoner> reasoners_;
  // For calls that bring labels or rules. Kept apart, so that they cannot push out the models' own.
  LruCache<ModelReasoner> custom_{kRuleSets};
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_REASONER_SERVICE_H_
