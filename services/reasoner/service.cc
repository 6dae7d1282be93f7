#include "services/reasoner/service.h"

#include <optional>
#include <string>
#include <vector>

#include "common/sha256.h"
#include "common/status.h"
#include "common/truth.h"

namespace tagbank {
namespace {

constexpr int kMaxLabels = 20'000;
constexpr size_t kMaxLabelBytes = 256;
constexpr size_t kMaxKnownBytes = 1024;

absl::StatusOr<ReasoningMode> ModeOf(v1::ReasoningMode mode, ReasoningMode preset) {
  switch (mode) {
    case v1::REASONING_MODE_UNSPECIFIED:
      return preset;
    case v1::REASONING_MODE_JOINT:
      return ReasoningMode::kJoint;
    case v1::REASONING_MODE_NONE:
      return ReasoningMode::kNone;
    case v1::REASONING_MODE_PAPER_2010:
      return ReasoningMode::kPaper2010;
    case v1::REASONING_MODE_PAPER_2011:
      return ReasoningMode::kPaper2011;
    default:
      return Invalid("unknown reasoning mode ", static_cast<int>(mode));
  }
}

// As Question::known.
absl::StatusOr<std::vector<int8_t>> KnownOf(const v1::ReasonRequest& request,
                                            const LabelIndex& labels) {
  if (request.known_size() > kMaxLabels) return Invalid("at most ", kMaxLabels, " labels");
  std::vector<int8_t> known(request.known().empty() ? 0 : labels.size(), kUnknown);
  for (const auto& [name, present] : request.known()) {
    if (name.size() > kMaxKnownBytes) {
      return Invalid("a label has at most ", kMaxKnownBytes, " bytes");
    }
    ASSIGN_OR_RETURN(const int label, labels.Require(name));
    const int8_t value = present ? kPresent : kAbsent;
    if (known[label] != kUnknown && known[label] != value) {
      return Invalid("\"", labels.name(label), "\" is given as both true and false");
    }
    known[label] = value;
  }
  return known;
}

absl::StatusOr<ModelReasoner> WithRules(const ModelReasoner& base, std::string_view text) {
  ASSIGN_OR_RETURN(const Rules rules, InContext("rules", ParseRules(text)));
  return InContext("rules", base.With(rules));
}

// Identifies the labels, and the rules that a call adds.
absl::StatusOr<std::string> KeyOf(const v1::ReasonRequest& request, std::string_view model_digest) {
  if (request.labels_size() > kMaxLabels) {
    return Invalid("`labels` takes at most ", kMaxLabels, " names");
  }
  Sha256 key;
  key.Add(absl::StrCat(model_digest, ":", request.labels_size(), ":"));
  for (const std::string& name : request.labels()) {
    if (name.size() > kMaxLabelBytes) {
      return Invalid("a label has at most ", kMaxLabelBytes, " bytes");
    }
    key.Add(absl::StrCat(name.size(), ":", name));
  }
  return key.Add(request.rules()).Finish();
}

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

absl::StatusOr<std::shared_ptr<const ModelReasoner>> ReasonerService::ReasonerFor(
    const v1::ReasonRequest& request) {
  if (!request.labels().empty()) {
    if (request.has_model()) return Invalid("choose `model` or `labels`, not both");
    ASSIGN_OR_RETURN(const std::string key, KeyOf(request, ""));
    return custom_.GetOrMake(key, [&]() -> absl::StatusOr<ModelReasoner> {
      ASSIGN_OR_RETURN(const ModelReasoner plain, ModelReasoner::ForLabels({request.labels().begin(), request.labels().end()}));
      return WithRules(plain, request.rules());
    });
  }
  ASSIGN_OR_RETURN(const auto model, models_.Get(request.model()));
  ASSIGN_OR_RETURN(auto own, reasoners_.Get(model));
  if (request.rules().empty()) return own;
  ASSIGN_OR_RETURN(const std::string key, KeyOf(request, model->digest));
  return custom_.GetOrMake(key, [&] { return WithRules(*own, request.rules()); });
}

absl::StatusOr<v1::ReasonResponse> ReasonerService::Reason(const Call& /*call*/,
                                                           const v1::ReasonRequest& request) {
  ASSIGN_OR_RETURN(const auto model, ReasonerFor(request));
  ASSIGN_OR_RETURN(const auto known, InContext("known", KnownOf(request, model->labels())));
  Question question = model->QuestionOf(request.scores());
  question.known = known;
  if (!request.thresholds().empty()) question.thresholds = request.thresholds();
  ASSIGN_OR_RETURN(question.mode, ModeOf(request.reasoning(), question.mode));

  const Reasoner& reasoner = model->reasoner();
  ASSIGN_OR_RETURN(const Reasoning reasoning, reasoner.Reason(question));
  v1::ReasonResponse answer = ToProto(reasoning);
  answer.set_approximate(question.mode == ReasoningMode::kJoint && !reasoner.exact());
  if (request.rank()) {
    for (const int label : Ranking(reasoner.graph(), reasoning)) answer.add_ranking(label);
  }
  return answer;
}

}  // namespace tagbank
