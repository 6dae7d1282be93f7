#ifndef TAGBANK_SERVICES_FEATURES_SERVICE_H_
#define TAGBANK_SERVICES_FEATURES_SERVICE_H_

#include "common/lru_cache.h"
#include "common/model_store.h"
#include "common/worker_pool.h"
#include "services/features/extractor.h"
#include "tagbank/v1/features.grpc.pb.h"

namespace tagbank {

// Does its work on `pool`. Work whose call has ended by its turn is dropped.
class FeaturesService final : public v1::Features::Service {
 public:
  FeaturesService(ModelStore& models, const Backbone& backbone, WorkerPool& pool)
      : models_(models), backbone_(backbone), pool_(pool) {}

  grpc::Status Extract(grpc::ServerContext* context, const v1::ExtractRequest* request,
                       v1::ExtractResponse* response) override;
  grpc::Status EmbedText(grpc::ServerContext* context, const v1::EmbedTextRequest* request,
                         v1::EmbedTextResponse* response) override;

 private:
  static constexpr size_t kCachedTexts = 4096;

  // Runs `work`, which returns a StatusOr, on the pool unless the call has ended, and waits for it.
  template <typename Work>
  auto OnPool(const grpc::ServerContext& context, const Work& work);

  ModelStore& models_;
  const Backbone& backbone_;
  WorkerPool& pool_;
  PerModel<Extractor> extractors_;
  LruCache<Vector> texts_{kCachedTexts};
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_SERVICE_H_
