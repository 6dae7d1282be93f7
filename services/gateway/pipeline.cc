#include "services/gateway/pipeline.h"

#include "common/rpc.h"
#include "common/status.h"

namespace tagbank {
namespace {

// A backend's verdict on the input reaches the caller as it is. Other failures name the backend.
absl::Status HopStatus(std::string_view backend, const grpc::Status& hop) {
  const absl::Status status = FromGrpc(hop);
  return absl::IsInvalidArgument(status) ? status : InContext(backend, status);
}

}  // namespace

absl::StatusOr<Pipeline::Labels> Pipeline::Labels::For(const std::shared_ptr<const Model>& model) {
  ASSIGN_OR_RETURN(LabelIndex index, LabelIndex::Of(model->manifest));
  return Labels{.index = std::move(index)};
}

Pipeline::Pipeline(ModelStore& models, const Backends& backends)
    : models_(models),
      features_(v1::Features::NewStub(backends.features)),
      classifier_(v1::Classifier::NewStub(backends.classifier)),
      reasoner_(v1::Reasoner::NewStub(backends.reasoner)) {}

absl::StatusOr<Pipeline::Plan> Pipeline::Prepare(const v1::Settings& settings) {
  Plan plan;
  plan.model.set_name(ModelName(settings.model()));
  ASSIGN_OR_RETURN(const auto model, models_.Get(plan.model));
  plan.model.set_digest(model->digest);
  ASSIGN_OR_RETURN(plan.labels, labels_.Get(model));
  ASSIGN_OR_RETURN(plan.selection, Selection::For(settings, plan.labels->index));
  return plan;
}

absl::StatusOr<v1::AnnotateResponse> Pipeline::Annotate(const Plan& plan, std::string_view image,
                                                        const NewHop& new_hop) const {
  RETURN_IF_ERROR(CheckImageSize(image));
  v1::ExtractRequest extract;
  *extract.mutable_model() = plan.model;
  extract.set_image(image);
  v1::ExtractResponse features;
  RETURN_IF_ERROR(HopStatus("features", features_->Extract(new_hop().get(), extract, &features)));

  v1::ClassifyRequest classify;
  *classify.mutable_model() = plan.model;
  classify.mutable_features()->Swap(features.mutable_features());
  v1::ClassifyResponse scores;
  RETURN_IF_ERROR(
      HopStatus("classifier", classifier_->Classify(new_hop().get(), classify, &scores)));

  v1::ReasonRequest reason;
  *reason.mutable_model() = plan.model;
  reason.mutable_scores()->Swap(scores.mutable_scores());
  v1::ReasonResponse verdict;
  RETURN_IF_ERROR(HopStatus("reasoner", reasoner_->Reason(new_hop().get(), reason, &verdict)));
  const LabelIndex& labels = plan.labels->index;
  if (verdict.scores_size() != labels.size() || verdict.accepted_size() != labels.size()) {
    return absl::InternalError("the reasoner answered for other labels than the model's");
  }

  v1::AnnotateResponse response;
  response.set_width(features.width());
  response.set_height(features.height());
  response.set_model(plan.model.name());
  response.set_model_digest(plan.model.digest());
  for (const int index : plan.selection.Choose(verdict)) {
    v1::Label& label = *response.add_labels();
    label.set_name(labels.name(index));
    label.set_score(verdict.scores(index));
    label.set_accepted(verdict.accepted(index));
    const auto change = verdict.changes().find(index);
    if (change != verdict.changes().end()) *label.mutable_change() = change->second;
  }
  return response;
}

}  // namespace tagbank
