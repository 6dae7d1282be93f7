#include "services/classifier/service.h"

#include "common/status.h"
#include "common/typed_labels.h"
#include "services/classifier/explainer.h"
#include "services/classifier/scorer.h"

namespace tagbank {
namespace {

using FeatureVectors = google::protobuf::RepeatedPtrField<v1::FeatureVector>;

FeatureViews ViewsOf(const FeatureVectors& features) {
  FeatureViews views;
  for (const v1::FeatureVector& feature : features) views.emplace_back(feature.values());
  return views;
}

absl::StatusOr<Explainer> ExplainerFor(const Model& model, const FeatureVectors& features) {
  std::vector<std::string_view> peaks;
  FeatureViews responses;
  for (const v1::FeatureVector& feature : features) {
    peaks.emplace_back(feature.peaks());
    responses.emplace_back(feature.responses());
  }
  return Explainer::For(model, ViewsOf(features), std::move(peaks), std::move(responses));
}

}  // namespace

absl::StatusOr<v1::ClassifyResponse> ClassifierService::Classify(
    const Call& /*call*/, const v1::ClassifyRequest& request) {
  ASSIGN_OR_RETURN(const auto model, models_.Get(request.model()));
  ASSIGN_OR_RETURN(std::vector<float> scores, Score(*model, ViewsOf(request.features())));
  v1::ClassifyResponse result;
  result.mutable_scores()->Assign(scores.begin(), scores.end());
  if (!request.typed_labels().empty()) {
    ASSIGN_OR_RETURN(const Model typed, ModelOfTyped(request.typed_labels()));
    ASSIGN_OR_RETURN(scores, Score(typed, ViewsOf(request.typed_features())));
    result.mutable_typed_scores()->Assign(scores.begin(), scores.end());
  }
  return result;
}

absl::StatusOr<v1::ExplainResponse> ClassifierService::Explain(const Call& call,
                                                               const v1::ExplainRequest& request) {
  const v1::ClassifyRequest& classified = request.classified();
  ASSIGN_OR_RETURN(const auto model, models_.Get(classified.model()));
  ASSIGN_OR_RETURN(const Explainer of_known, ExplainerFor(*model, classified.features()));
  Model typed;
  if (!classified.typed_labels().empty()) {
    ASSIGN_OR_RETURN(typed, ModelOfTyped(classified.typed_labels()));
  }
  ASSIGN_OR_RETURN(const Explainer of_typed, ExplainerFor(typed, classified.typed_features()));
  const size_t known = model->bias.size();
  v1::ExplainResponse result;
  for (const uint32_t label : request.labels()) {
    if (call.cancelled()) return absl::CancelledError("the call was cancelled");
    if (label >= known + typed.bias.size()) return Invalid("there is no label ", label);
    *result.add_explanations() = label < known ? of_known.Explain(static_cast<int>(label))
                                               : of_typed.Explain(static_cast<int>(label - known));
  }
  return result;
}

}  // namespace tagbank
