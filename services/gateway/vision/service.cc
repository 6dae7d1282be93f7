#include "services/gateway/vision/service.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "common/image_limits.h"
#include "common/model_store.h"
#include "common/rpc.h"
#include "common/status.h"
#include "services/gateway/service.h"

namespace tagbank {
namespace {

namespace vision = google::cloud::vision::v1;

constexpr int kDefaultMaxResults = 10;

// An image that is to be labelled, and where its answer goes.
struct Job {
  std::string* image;
  int max_results;
  vision::AnnotateImageResponse* response;
};

void SetError(const absl::Status& status, vision::AnnotateImageResponse& response) {
  const grpc::Status cut = ToGrpc(status);
  response.mutable_error()->set_code(cut.error_code());
  response.mutable_error()->set_message(cut.error_message());
}

bool IsLabelDetection(const vision::Feature& feature) {
  return feature.type() == vision::Feature::LABEL_DETECTION;
}

absl::Status CheckFeatures(const vision::AnnotateImageRequest& request) {
  if (request.features().empty()) return Invalid("`features` is empty; ask for LABEL_DETECTION");
  const auto other = std::ranges::find_if_not(request.features(), IsLabelDetection);
  if (other == request.features().end()) return absl::OkStatus();
  const std::string& name = vision::Feature::Type_Name(other->type());
  if (name.empty() || other->type() == vision::Feature::TYPE_UNSPECIFIED) {
    return Invalid("a feature's type is missing or unknown; ask for LABEL_DETECTION");
  }
  return absl::UnimplementedError(absl::StrCat("tagbank has LABEL_DETECTION only, not ", name));
}

absl::Status CheckLabelling(const vision::Image& image, const vision::Feature& feature) {
  if (feature.max_results() < 0) {
    return Invalid("`max_results` cannot be negative, and is ", feature.max_results());
  }
  if (!image.content().empty()) return absl::OkStatus();
  if (image.source().image_uri().empty() && image.source().gcs_image_uri().empty()) {
    return Invalid("`image.content` is empty");
  }
  return absl::UnimplementedError(
      "tagbank does not fetch images by URI; send the file's bytes as `image.content`");
}

void SetResult(const v1::ImageResult& result, const Job& job) {
  if (result.has_error()) {
    SetError({static_cast<absl::StatusCode>(result.error().code()), result.error().message()},
             *job.response);
  }
  for (const v1::Label& label : result.annotation().labels()) {
    if (job.response->label_annotations_size() == job.max_results) break;
    vision::EntityAnnotation& entity = *job.response->add_label_annotations();
    entity.set_description(label.name());
    entity.set_score(label.score());
    entity.set_topicality(label.score());
  }
}

// Takes the jobs' images, and fills in their responses.
absl::Status Label(GatewayService& gateway, const Call& call, const std::string& model,
                   const std::vector<Job>& jobs) {
  v1::BatchAnnotateRequest batch;
  batch.mutable_settings()->set_model(model);
  // The list for a lower limit is the start of the list for a higher one.
  batch.mutable_settings()->set_max_labels(
      std::ranges::max(jobs, {}, &Job::max_results).max_results);
  for (const Job& job : jobs) batch.add_images(std::move(*job.image));

  const auto answers = gateway.BatchAnnotate(call, std::move(batch));
  // The model's name is the only setting that can be wrong.
  if (absl::IsNotFound(answers.status()) || absl::IsInvalidArgument(answers.status())) {
    for (const Job& job : jobs) SetError(answers.status(), *job.response);
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(answers.status());
  for (int i = 0; i < answers->results_size(); ++i) SetResult(answers->results(i), jobs[i]);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<vision::BatchAnnotateImagesResponse> VisionService::BatchAnnotateImages(
    const Call& call, vision::BatchAnnotateImagesRequest request) {
  // Over all models, and counting the requests that are refused.
  RETURN_IF_ERROR(CheckBatchSize(request.requests_size()));
  vision::BatchAnnotateImagesResponse batch;
  std::map<std::string, std::vector<Job>> jobs_by_model;
  for (vision::AnnotateImageRequest& one : *request.mutable_requests()) {
    vision::AnnotateImageResponse& response = *batch.add_responses();
    if (const absl::Status status = CheckFeatures(one); !status.ok()) SetError(status, response);
    const auto feature = std::ranges::find_if(one.features(), IsLabelDetection);
    if (feature == one.features().end()) continue;
    if (const absl::Status status = CheckLabelling(one.image(), *feature); !status.ok()) {
      SetError(status, response);
      continue;
    }
    const std::string& model = feature->model();
    jobs_by_model[ModelName(model.starts_with("builtin/") ? kDefaultModel : model)].push_back(
        {.image = one.mutable_image()->mutable_content(),
         .max_results = feature->max_results() > 0 ? feature->max_results() : kDefaultMaxResults,
         .response = &response});
  }
  for (const auto& [model, jobs] : jobs_by_model) {
    RETURN_IF_ERROR(Label(gateway_, call, model, jobs));
  }
  return batch;
}

}  // namespace tagbank
