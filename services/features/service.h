#ifndef TAGBANK_SERVICES_FEATURES_SERVICE_H_
#define TAGBANK_SERVICES_FEATURES_SERVICE_H_

#include "common/lru_cache.h"
#include "common/model_store.h"
#include "common/serving/budget.h"
#include "common/serving/call.h"
#include "services/features/extractor.h"
#include "services/features/scheduler.h"
#include "tagbank/v1/features.pb.h"

namespace tagbank {

struct FeaturesLimits {
  int threads = 1;
  // The most images that may wait for a thread, in each of the two lanes.
  int queue = 1;
};

// Does its work on threads of its own, or refuses it, as Scheduler describes.
class FeaturesService {
 public:
  FeaturesService(ModelStore& models, const Backbone& backbone, Budget& memory,
                  const FeaturesLimits& limits, SubjectMaker make_subject = PlainSubject);

  absl::StatusOr<v1::ExtractResponse> Extract(const Call& call, const v1::ExtractRequest& request);
  absl::StatusOr<v1::EmbedTextResponse> EmbedText(const Call& call,
                                                  const v1::EmbedTextRequest& request);

 private:
  static constexpr size_t kCachedTexts = 4096;

  ModelStore& models_;
  const Backbone& backbone_;
  SubjectMaker make_subject_;
  Scheduler scheduler_;
  PerModel<Extractor> extractors_;
  LruCache<Vector> texts_{kCachedTexts};
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_SERVICE_H_
