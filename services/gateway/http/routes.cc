#include "services/gateway/http/routes.h"

#include <utility>

#include "absl/strings/match.h"
#include "common/image_limits.h"
#include "common/serving/http.h"
#include "common/status.h"
#include "services/gateway/http/json_body.h"
#include "services/gateway/json.h"
#include "services/gateway/service.h"
#include "services/gateway/vision/service.h"

namespace tagbank {
namespace {

// The largest message, in base64.
constexpr int kMaxJsonBytes = 92 << 20;
static_assert(kMaxJsonBytes > kMaxMessageBytes / 3 * 4);

absl::Status CheckNoQuery(const RouteRequest& request) {
  if (request.query.empty()) return absl::OkStatus();
  return Invalid("query parameter \"", request.query.front().first,
                 "\": only an image file takes settings in the query; JSON has them in its body");
}

template <typename Message>
absl::StatusOr<Message> ReadJson(const RouteRequest& request, Dialect dialect = Dialect::kOurs) {
  // Google's clients send parameters and fields of which we know nothing.
  const bool strict = dialect == Dialect::kOurs;
  if (strict) RETURN_IF_ERROR(CheckNoQuery(request));
  ASSIGN_OR_RETURN(std::string body, request.read_body(kMaxJsonBytes));
  Message message;
  RETURN_IF_ERROR(ParseJsonBody(std::move(body),
                                strict ? UnknownFields::kRefuse : UnknownFields::kIgnore, message));
  // A backend would refuse it as if it were overloaded.
  if (message.ByteSizeLong() <= kMaxMessageBytes) return message;
  return WithHttpStatus(413,
                        Invalid("the request holds more than ", kMaxMessageBytes >> 20, " MiB"));
}

absl::StatusOr<std::string> ReadImage(const RouteRequest& request) {
  if (!absl::StartsWithIgnoreCase(request.content_type, "multipart/form-data")) {
    return request.read_body(kMaxImageBytes);
  }
  ASSIGN_OR_RETURN(const std::string body, request.read_body(kMaxMessageBytes));
  ASSIGN_OR_RETURN(auto parts, ParseForm(request.content_type, body));
  if (parts.size() == 1 && parts.contains("image")) return std::move(parts.begin()->second);
  return Invalid("a form has just one field, named \"image\"; settings go in the query");
}

absl::StatusOr<v1::AnnotateRequest> ReadAnnotate(const RouteRequest& request) {
  if (absl::StartsWithIgnoreCase(request.content_type, "application/json")) {
    return ReadJson<v1::AnnotateRequest>(request);
  }
  v1::AnnotateRequest message;
  ASSIGN_OR_RETURN(*message.mutable_settings(), SettingsOf(request.query));
  ASSIGN_OR_RETURN(*message.mutable_image(), ReadImage(request));
  return message;
}

absl::StatusOr<std::string> Annotate(GatewayService* gateway, const Call& call,
                                     const RouteRequest& request) {
  ASSIGN_OR_RETURN(v1::AnnotateRequest message, ReadAnnotate(request));
  const absl::StatusOr<v1::AnnotateResponse> response = gateway->Annotate(call, std::move(message));
  RETURN_IF_ERROR(response.status());
  return AnnotationJson(response);
}

absl::StatusOr<std::string> BatchAnnotate(GatewayService* gateway, const Call& call,
                                          const RouteRequest& request) {
  ASSIGN_OR_RETURN(auto message, ReadJson<v1::BatchAnnotateRequest>(request));
  ASSIGN_OR_RETURN(const auto batch, gateway->BatchAnnotate(call, std::move(message)));
  return BatchJson(batch);
}

absl::StatusOr<std::string> ListModels(GatewayService* gateway, const Call& call,
                                       const RouteRequest& request) {
  RETURN_IF_ERROR(CheckNoQuery(request));
  ASSIGN_OR_RETURN(const v1::ListModelsResponse list, gateway->ListModels(call, {}));
  return ModelsJson(list);
}

absl::StatusOr<std::string> BatchAnnotateImages(VisionService* vision, const Call& call,
                                                const RouteRequest& request) {
  using google::cloud::vision::v1::BatchAnnotateImagesRequest;
  ASSIGN_OR_RETURN(auto message, ReadJson<BatchAnnotateImagesRequest>(request, Dialect::kGoogle));
  ASSIGN_OR_RETURN(const auto response, vision->BatchAnnotateImages(call, std::move(message)));
  return ProtoJson(response, {});
}

absl::StatusOr<std::string> Reason(const ReasonFunction& reason, const Call& call,
                                   const RouteRequest& request) {
  ASSIGN_OR_RETURN(const auto message, ReadJson<v1::ReasonRequest>(request));
  ASSIGN_OR_RETURN(const v1::ReasonResponse response, reason(call, message));
  return ProtoJson(
      response, {.always_print_fields_with_no_presence = true, .preserve_proto_field_names = true});
}

}  // namespace

std::vector<Route> GatewayRoutes(GatewayService& gateway, VisionService& vision) {
  return {{"POST", "/v1/annotate", "Annotate", std::bind_front(Annotate, &gateway)},
          {"POST", "/v1/annotate:batch", "BatchAnnotate", std::bind_front(BatchAnnotate, &gateway)},
          {"GET", "/v1/models", "ListModels", std::bind_front(ListModels, &gateway)},
          {"POST", "/v1/images:annotate", "BatchAnnotateImages",
           std::bind_front(BatchAnnotateImages, &vision), Dialect::kGoogle}};
}

Route ReasonRoute(ReasonFunction reason) {
  return {"POST", "/v1/reason", "Reason", std::bind_front(Reason, std::move(reason))};
}

}  // namespace tagbank
