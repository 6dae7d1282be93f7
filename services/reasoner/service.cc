#include "services/reasoner/service.h"

#include "common/rpc.h"
#include "common/status.h"

namespace tagbank {
namespace {

v1::RuleChange::Effect ToProto(LabelChange::Effect effect) {
  switch (effect) {
    case LabelChange::Effect::kRaised:
      return v1::RuleChange::EFFECT_RAISED;
    case LabelChange::Effect::kLowered:
      return v1::RuleChange::EFFECT_LOWERED;
    case LabelChange::Effect::kAdded:
      return v1::RuleChange::EFFECT_ADDED;
    case LabelChange::Effect::kRemoved:
      return v1::RuleChange::EFFECT_REMOVED;
  }
  return v1::RuleChange::EFFECT_UNSPECIFIED;
}

v1::ReasonResponse ToProto(const Reasoning& reasoning) {
  v1::ReasonResponse response;
  response.mutable_scores()->Assign(reasoning.scores.begin(), reasoning.scores.end());
  for (const bool accepted : reasoning.accepted) response.add_accepted(accepted);
  for (const LabelChange& change : reasoning.changes) {
    v1::RuleChange& entry = (*response.mutable_changes())[change.label];
    entry.set_effect(ToProto(change.effect));
    entry.set_rule(change.rule);
    entry.set_score_before(change.score_before);
  }
  return response;
}

}  // namespace

grpc::Status ReasonerService::Reason(grpc::ServerContext* /*context*/,
                                     const v1::ReasonRequest* request,
                                     v1::ReasonResponse* response) {
  return Handle(response, [&]() -> absl::StatusOr<v1::ReasonResponse> {
    ASSIGN_OR_RETURN(const auto model, models_.Get(request->model()));
    ASSIGN_OR_RETURN(const auto reasoner, reasoners_.Get(model));
    ASSIGN_OR_RETURN(const Reasoning reasoning, reasoner->Reason(request->scores()));
    return ToProto(reasoning);
  });
}

}  // namespace tagbank
