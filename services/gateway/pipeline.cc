#include "services/gateway/pipeline.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "common/rpc.h"
#include "common/status.h"
#include "common/text_head.h"

namespace tagbank {
namespace {

v1::Label KnownLabel(const LabelIndex& labels, int index, const v1::ReasonResponse& verdict) {
  v1::Label label;
  label.set_name(labels.name(index));
  label.set_score(verdict.scores(index));
  label.set_accepted(verdict.accepted(index));
  const auto change = verdict.changes().find(index);
  if (change != verdict.changes().end()) *label.mutable_change() = change->second;
  return label;
}

v1::Label TypedLabel(const LabelIndex& labels, const Selection::Typed& typed, float score) {
  v1::Label label;
  label.set_name(typed.name);
  label.set_score(score);
  label.set_accepted(score >= TextCalibration::Default().threshold());
  label.set_typed(true);
  for (const int near : typed.near) label.add_near_labels(labels.name(near));
  return label;
}

}  // namespace

absl::StatusOr<Pipeline::Labels> Pipeline::Labels::For(const std::shared_ptr<const Model>& model) {
  ASSIGN_OR_RETURN(LabelIndex index, LabelIndex::Of(model->manifest));
  return Labels{.index = std::move(index)};
}

Pipeline::Pipeline(const Backends& backends)
    : features_(v1::Features::NewStub(backends.features)),
      classifier_(v1::Classifier::NewStub(backends.classifier)),
      reasoner_(v1::Reasoner::NewStub(backends.reasoner)) {}

absl::StatusOr<Pipeline::Plan> Pipeline::Prepare(const std::string& name,
                                                 const std::shared_ptr<const Model>& version,
                                                 const v1::Settings& settings) {
  Plan plan;
  plan.model.set_name(name);
  plan.model.set_digest(version->digest);
  plan.version = version;
  ASSIGN_OR_RETURN(plan.labels, labels_.Get(version));
  ASSIGN_OR_RETURN(plan.selection, Selection::For(settings, plan.labels->index));
  plan.heat_maps = settings.heat_maps();
  plan.explain = settings.explain() || plan.heat_maps;
  *plan.reason.mutable_model() = plan.model;
  plan.reason.set_rules(settings.rules());
  *plan.reason.mutable_known() = settings.known();
  plan.reason.set_reasoning(settings.reasoning());
  plan.reason.set_rank(settings.max_labels() > 0);
  return plan;
}

absl::Status Pipeline::CheckReasoning(const Plan& plan, const Call& call) const {
  if (plan.reason.rules().empty() && plan.reason.known().empty() &&
      v1::ReasoningMode_IsValid(plan.reason.reasoning())) {
    return absl::OkStatus();
  }
  const std::vector<float> scores(plan.labels->index.size(), 0.5F);
  return Reason(plan, {scores.begin(), scores.end()}, call).status();
}

absl::StatusOr<v1::ReasonResponse> Pipeline::Reason(const Plan& plan,
                                                    google::protobuf::RepeatedField<float> scores,
                                                    const Call& call) const {
  v1::ReasonRequest request = plan.reason;
  *request.mutable_scores() = std::move(scores);
  v1::ReasonResponse verdict;
  const absl::Status status = to_reasoner_.Send(call, plan.retries, [&](grpc::ClientContext* hop) {
    return reasoner_->Reason(hop, request, &verdict);
  });
  if (!plan.selection.typed().empty() && absl::IsInvalidArgument(status) &&
      absl::StrContains(status.message(), "unknown label")) {
    return Invalid(status.message(), " (rules and known labels cannot name a typed label)");
  }
  RETURN_IF_ERROR(status);
  const int labels = plan.labels->index.size();
  if (verdict.scores_size() != labels || verdict.accepted_size() != labels ||
      verdict.ranking_size() != (request.rank() ? labels : 0) ||
      std::ranges::any_of(verdict.ranking(),
                          [&](uint32_t label) { return std::cmp_greater_equal(label, labels); })) {
    return absl::InternalError("the reasoner answered for other labels than the model's");
  }
  return verdict;
}

absl::Status Pipeline::EmbedTyped(Plan& plan, const Call& call) const {
  if (plan.selection.typed().empty()) return absl::OkStatus();
  v1::EmbedTextRequest request;
  std::vector<int> counts;
  for (const Selection::Typed& typed : plan.selection.typed()) {
    const std::vector<std::string> prompts = UsualPrompts(typed.name);
    request.mutable_texts()->Add(prompts.begin(), prompts.end());
    counts.push_back(static_cast<int>(prompts.size()));
  }
  v1::EmbedTextResponse response;
  RETURN_IF_ERROR(to_features_.Send(call, plan.retries, [&](grpc::ClientContext* hop) {
    return features_->EmbedText(hop, request, &response);
  }));
  const auto fits = [](const v1::TextEmbedding& text) {
    return text.values_size() == kEmbeddingSize;
  };
  if (response.embeddings_size() != request.texts_size() ||
      !std::ranges::all_of(response.embeddings(), fits)) {
    return absl::InternalError("the feature service's embeddings do not fit the texts");
  }
  int next = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    Matrix prompts(counts[i], kEmbeddingSize);
    for (auto row : prompts.rowwise()) row = AsVector(response.embeddings(next++).values());
    ASSIGN_OR_RETURN(const TextHead head, TextCalibration::Default().HeadFor(prompts));
    v1::TypedLabel& label = *plan.typed.Add();
    label.set_name(plan.selection.typed()[i].name);
    label.mutable_detector()->Assign(head.detector.begin(), head.detector.end());
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::ExtractResponse> Pipeline::Extract(const Plan& plan, std::string& image,
                                                      const Call& call) {
  RETURN_IF_ERROR(CheckImageSize(image));
  RETURN_IF_ERROR(quarantine_.Check(image));
  v1::ExtractRequest request;
  *request.mutable_model() = plan.model;
  *request.mutable_typed_labels() = plan.typed;
  request.set_locate(plan.explain);
  request.set_responses(plan.heat_maps);
  v1::ExtractResponse features;
  const Retries retries = plan.retries == Retries::kUsual ? Retries::kWary : plan.retries;
  request.mutable_image()->swap(image);
  const absl::Status status = to_features_.Send(call, retries, [&](grpc::ClientContext* hop) {
    return features_->Extract(hop, request, &features);
  });
  request.mutable_image()->swap(image);
  if (Hop::EndedReplicas(status)) quarantine_.Blame(image);
  RETURN_IF_ERROR(status);
  return features;
}

absl::StatusOr<Pipeline::Answer> Pipeline::Annotate(const Plan& plan, std::string& image,
                                                    const Call& call) {
  ASSIGN_OR_RETURN(v1::ExtractResponse features, Extract(plan, image, call));

  v1::ClassifyRequest classify;
  *classify.mutable_model() = plan.model;
  classify.mutable_features()->Swap(features.mutable_features());
  *classify.mutable_typed_labels() = plan.typed;
  classify.mutable_typed_features()->Swap(features.mutable_typed_features());
  v1::ClassifyResponse scores;
  RETURN_IF_ERROR(to_classifier_.Send(call, plan.retries, [&](grpc::ClientContext* hop) {
    return classifier_->Classify(hop, classify, &scores);
  }));
  if (scores.typed_scores_size() != std::ssize(plan.selection.typed())) {
    return absl::InternalError("the classifier did not score the typed labels");
  }

  ASSIGN_OR_RETURN(v1::ReasonResponse verdict,
                   Reason(plan, std::move(*scores.mutable_scores()), call));
  const LabelIndex& labels = plan.labels->index;

  v1::AnnotateResponse response;
  response.set_width(features.width());
  response.set_height(features.height());
  response.set_model(plan.model.name());
  response.set_model_digest(plan.model.digest());
  response.set_approximate(verdict.approximate());
  const std::vector<int> listed = plan.selection.Choose(verdict);
  for (const int index : listed) {
    const int typed = index - labels.size();
    *response.add_labels() =
        typed < 0 ? KnownLabel(labels, index, verdict)
                  : TypedLabel(labels, plan.selection.typed()[typed], scores.typed_scores(typed));
  }
  if (plan.explain && !listed.empty()) {
    RETURN_IF_ERROR(Explain(std::move(classify), listed, call, response));
  }
  return Answer{.response = std::move(response), .verdict = std::move(verdict)};
}

absl::Status Pipeline::Explain(v1::ClassifyRequest classified, const std::vector<int>& listed,
                               const Call& call, v1::AnnotateResponse& response) const {
  v1::ExplainRequest request;
  *request.mutable_classified() = std::move(classified);
  request.mutable_labels()->Assign(listed.begin(), listed.end());
  v1::ExplainResponse answer;
  RETURN_IF_ERROR(to_classifier_.Send(call, Retries::kUsual, [&](grpc::ClientContext* hop) {
    return classifier_->Explain(hop, request, &answer);
  }));
  if (answer.explanations_size() != response.labels_size()) {
    return absl::InternalError("the classifier explained other labels than those listed");
  }
  for (int i = 0; i < response.labels_size(); ++i) {
    response.mutable_labels(i)->mutable_explanation()->Swap(answer.mutable_explanations(i));
  }
  return absl::OkStatus();
}

}  // namespace tagbank
