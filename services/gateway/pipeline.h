// The one path from an image to its labels: Extract, Classify, Reason, and if asked, Explain.
#ifndef TAGBANK_SERVICES_GATEWAY_PIPELINE_H_
#define TAGBANK_SERVICES_GATEWAY_PIPELINE_H_

#include <grpcpp/channel.h>

#include <memory>
#include <string>

#include "common/model_store.h"
#include "common/serving/call.h"
#include "common/typed_labels.h"
#include "services/gateway/hop.h"
#include "services/gateway/quarantine.h"
#include "services/gateway/selection.h"
#include "tagbank/v1/annotator.pb.h"
#include "tagbank/v1/classifier.grpc.pb.h"
#include "tagbank/v1/features.grpc.pb.h"
#include "tagbank/v1/reasoner.grpc.pb.h"

namespace tagbank {

struct Backends {
  std::shared_ptr<grpc::Channel> features;
  std::shared_ptr<grpc::Channel> classifier;
  std::shared_ptr<grpc::Channel> reasoner;
};

// Thread-safe. Calls block until the backends have answered.
class Pipeline {
 public:
  // A model's labels by name.
  struct Labels {
    static absl::StatusOr<Labels> For(const std::shared_ptr<const Model>& model);

    LabelIndex index;
  };

  // Settings that have been checked, and the version of the model that will answer.
  struct Plan {
    v1::ModelRef model;
    std::shared_ptr<const Model> version;
    std::shared_ptr<const Labels> labels;
    Selection selection;
    bool explain = false;
    bool heat_maps = false;
    Retries retries = Retries::kUsual;
    // All of the reasoner's request but the scores.
    v1::ReasonRequest reason;
    // One for each of selection.typed(), once EmbedTyped has run.
    TypedLabels typed;
  };

  struct Answer {
    v1::AnnotateResponse response;
    // On all of the model's labels, listed or not.
    v1::ReasonResponse verdict;
  };

  explicit Pipeline(const Backends& backends);

  absl::StatusOr<Plan> Prepare(const std::string& name, const std::shared_ptr<const Model>& version,
                               const v1::Settings& settings);
  // Completes a plan for Annotate. Apart from Prepare, since new texts are slow to embed and
  // checking settings does not need them.
  absl::Status EmbedTyped(Plan& plan, const Call& call) const;
  // Has the reasoner check the plan's rules, known labels and mode, if it has any, with no image.
  absl::Status CheckReasoning(const Plan& plan, const Call& call) const;
  // Borrows the image's bytes in place of copying them, and leaves them as they were.
  absl::StatusOr<Answer> Annotate(const Plan& plan, std::string& image, const Call& call);

 private:
  absl::StatusOr<v1::ExtractResponse> Extract(const Plan& plan, std::string& image,
                                              const Call& call);
  absl::StatusOr<v1::ReasonResponse> Reason(const Plan& plan,
                                            google::protobuf::RepeatedField<float> scores,
                                            const Call& call) const;
  // `listed` has the position of each of the response's labels.
  absl::Status Explain(v1::ClassifyRequest classified, const std::vector<int>& listed,
                       const Call& call, v1::AnnotateResponse& response) const;

  PerModel<Labels> labels_;
  std::unique_ptr<v1::Features::Stub> features_;
  std::unique_ptr<v1::Classifier::Stub> classifier_;
  std::unique_ptr<v1::Reasoner::Stub> reasoner_;
  Hop to_features_{"features"};
  Hop to_classifier_{"classifier"};
  Hop to_reasoner_{"reasoner"};
  Quarantine quarantine_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_PIPELINE_H_
