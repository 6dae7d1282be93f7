#include "services/gateway/http/answers.h"

#include <array>
#include <nlohmann/json.hpp>
#include <vector>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "common/json_line.h"
#include "common/serving/too_large.h"
#include "common/status.h"
#include "services/gateway/json.h"

namespace tagbank {
namespace {

constexpr std::string_view kHttpStatus = "tagbank/http-status";
constexpr size_t kMaxMessage = 2000;

int HttpStatusOf(const absl::Status& failure) {
  // By code, as Google's APIs have it, but for FAILED_PRECONDITION: here that is a damaged model.
  constexpr std::array kStatuses = {200, 499, 500, 400, 504, 404, 409, 403, 429,
                                    500, 409, 400, 501, 500, 503, 500, 401};
  int status = 0;
  const auto payload = failure.GetPayload(kHttpStatus);
  if (payload && absl::SimpleAtoi(std::string(*payload), &status)) return status;
  return kStatuses.at(static_cast<size_t>(failure.code()));
}

std::string Quoted(std::string_view text) { return JsonLine(nlohmann::json(text)); }

}  // namespace

absl::Status WithHttpStatus(int status, absl::Status failure) {
  failure.SetPayload(kHttpStatus, absl::Cord(absl::StrCat(status)));
  return failure;
}

HttpResponse ErrorResponse(const absl::Status& failure, Dialect dialect) {
  HttpResponse response = {
      .status = HttpStatusOf(failure), .content_type = "application/json", .body = ""};
  const std::string_view message = failure.message().substr(0, kMaxMessage);
  response.body =
      dialect == Dialect::kOurs
          ? AnnotationJson(absl::Status(failure.code(), message))
          : absl::StrCat(R"({"error":{"code":)", response.status, R"(,"message":)", Quoted(message),
                         R"(,"status":")", absl::StatusCodeToString(failure.code()), R"("}})");
  response.body += '\n';
  if (absl::IsUnauthenticated(failure)) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if ((absl::IsResourceExhausted(failure) && !IsTooLarge(failure)) ||
      absl::IsUnavailable(failure)) {
    response.headers.emplace_back("Retry-After", "1");
  }
  return response;
}

absl::StatusOr<std::string> ProtoJson(const google::protobuf::Message& message,
                                      const google::protobuf::json::PrintOptions& options) {
  std::string json;
  const absl::Status status = google::protobuf::json::MessageToJsonString(message, &json, options);
  if (!status.ok()) return absl::InternalError(status.message());
  return json;
}

std::string BatchJson(const v1::BatchAnnotateResponse& batch) {
  const auto append = [](std::string* json, const v1::ImageResult& result) {
    const auto code = static_cast<absl::StatusCode>(result.error().code());
    *json += result.has_error() ? AnnotationJson(absl::Status(code, result.error().message()))
                                : AnnotationJson(result.annotation());
  };
  return absl::StrCat(R"({"results":[)", absl::StrJoin(batch.results(), ",", append), "]}");
}

absl::StatusOr<std::string> ModelsJson(const v1::ListModelsResponse& list) {
  std::vector<std::string> models;
  for (const v1::ModelInfo& model : list.models()) {
    ASSIGN_OR_RETURN(const std::string manifest,
                     ProtoJson(model.manifest(), {.preserve_proto_field_names = true}));
    models.push_back(absl::StrCat(R"({"name":)", Quoted(model.name()), R"(,"digest":)",
                                  Quoted(model.digest()), R"(,"manifest":)", manifest,
                                  R"(,"rules":)", Quoted(model.rules()), "}"));
  }
  return absl::StrCat(R"({"models":[)", absl::StrJoin(models, ","), "]}");
}

}  // namespace tagbank
