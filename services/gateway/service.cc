#include "services/gateway/service.h"

#include <atomic>

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "common/image_limits.h"
#include "common/rpc.h"
#include "common/status.h"
#include "common/worker_pool.h"

namespace tagbank {
namespace {

// Each round goes to the next replica of each role.
constexpr int kTrialRounds = 4;
constexpr absl::Duration kTrialTime = absl::Seconds(10);
// A PNG file of a chessboard of 64 x 64 pixels, in base 64.
constexpr std::string_view kTrialPicture =
    "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQAAAACCEkxzAAAAHUlEQVR42mNg+A+"
    "BTAxQQB4DZgwDpeaMumdIuQcASqggUTqXwogAAAAASUVORK5CYII=";

// Whether a backend lacks the version, or has it and cannot use it.
bool IsAboutVersion(const absl::Status& status) {
  return absl::IsAborted(status) || absl::IsFailedPrecondition(status);
}

v1::ImageResult ToResult(absl::StatusOr<Pipeline::Answer> answer) {
  v1::ImageResult result;
  if (answer.ok()) {
    *result.mutable_annotation() = std::move(answer->response);
  } else {
    const grpc::Status status = ToGrpc(answer.status());
    result.mutable_error()->set_code(status.error_code());
    result.mutable_error()->set_message(status.error_message());
  }
  return result;
}

}  // namespace

void GatewayService::Connect(const Backends& backends) {
  pipeline_ = std::make_unique<Pipeline>(backends);
}

void GatewayService::Refresh() {
  models_.Refresh(std::bind_front(&GatewayService::Try, this));
  metrics_.Follow(models_.InUse());
}

absl::Status GatewayService::Try(const std::string& name,
                                 const std::shared_ptr<const Model>& version) {
  ASSIGN_OR_RETURN(Pipeline::Plan plan, pipeline_->Prepare(name, version, {}));
  plan.retries = Retries::kNone;
  Call call;
  call.deadline = absl::Now() + kTrialTime;
  std::string picture;
  absl::Base64Unescape(kTrialPicture, &picture);
  for (int round = 0; round < kTrialRounds; ++round) {
    const absl::Status status = pipeline_->Annotate(plan, picture, call).status();
    // The picture and the settings are sound, so the fault is the model's.
    if (absl::IsInvalidArgument(status) || absl::IsInternal(status)) {
      return absl::FailedPreconditionError(status.message());
    }
    RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

absl::Status GatewayService::WithSomeVersion(
    const v1::Settings& settings, absl::FunctionRef<absl::Status(Pipeline::Plan&)> work) {
  v1::ModelRef ref;
  ref.set_name(ModelName(settings.model()));
  const auto with = [&](const std::shared_ptr<const Model>& version) {
    absl::StatusOr<Pipeline::Plan> plan = pipeline_->Prepare(ref.name(), version, settings);
    return plan.ok() ? work(*plan) : plan.status();
  };
  ASSIGN_OR_RETURN(const auto in_use, models_.Get(ref));
  absl::Status first = with(in_use);
  if (!IsAboutVersion(first)) return first;
  for (const auto& other : models_.Alternatives(ref.name(), *in_use)) {
    absl::Status status = with(other);
    if (status.ok()) models_.Replace(ref.name(), *in_use, *other);
    if (!IsAboutVersion(status)) return status;
  }
  // Another gateway may have a version that the backends have, and this one soon will.
  return absl::IsAborted(first) ? absl::UnavailableError(first.message()) : first;
}

absl::StatusOr<v1::AnnotateResponse> GatewayService::Annotate(const Call& call,
                                                              v1::AnnotateRequest request) {
  v1::AnnotateResponse response;
  const auto work = [&](Pipeline::Plan& plan) -> absl::Status {
    RETURN_IF_ERROR(pipeline_->EmbedTyped(plan, call));
    ASSIGN_OR_RETURN(Pipeline::Answer answer,
                     pipeline_->Annotate(plan, *request.mutable_image(), call));
    metrics_.Record(plan.model.name(), *plan.version, answer.verdict);
    response = std::move(answer.response);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(WithSomeVersion(request.settings(), work));
  return response;
}

absl::StatusOr<v1::BatchAnnotateResponse> GatewayService::BatchAnnotate(
    const Call& call, v1::BatchAnnotateRequest request) {
  const int count = request.images_size();
  RETURN_IF_ERROR(CheckBatchSize(count));
  auto& images = *request.mutable_images();
  v1::BatchAnnotateResponse batch;
  const auto work = [&](Pipeline::Plan& plan) -> absl::Status {
    RETURN_IF_ERROR(pipeline_->CheckReasoning(plan, call));
    if (count > 0) RETURN_IF_ERROR(pipeline_->EmbedTyped(plan, call));
    std::vector<absl::StatusOr<Pipeline::Answer>> answers(count);
    // An image whose failure is not its own, and so ends the batch.
    std::atomic<int> fatal = -1;
    // These threads only wait for the backends.
    WorkerPool(std::min(count, batch_width_)).ParallelFor(count, [&](int i) {
      if (fatal >= 0) return;
      answers[i] = pipeline_->Annotate(plan, images[i], call);
      const absl::Status& status = answers[i].status();
      if (IsAboutVersion(status) || absl::IsUnavailable(status)) fatal = i;
    });
    if (fatal >= 0) return answers[fatal].status();
    for (auto& answer : answers) {
      if (answer.ok()) metrics_.Record(plan.model.name(), *plan.version, answer->verdict);
      *batch.add_results() = ToResult(std::move(answer));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(WithSomeVersion(request.settings(), work));
  return batch;
}

absl::StatusOr<v1::ListModelsResponse> GatewayService::ListModels(
    const Call& /*call*/, const v1::ListModelsRequest& /*request*/) {
  v1::ListModelsResponse list;
  for (const auto& [name, model] : models_.InUse()) {
    v1::ModelInfo& info = *list.add_models();
    info.set_name(name);
    info.set_digest(model->digest);
    *info.mutable_manifest() = model->manifest;
    info.set_rules(model->rules);
  }
  return list;
}

}  // namespace tagbank
