#include "services/gateway/http/front.h"

#include <utility>

#include "common/status.h"

namespace tagbank {

std::string_view OpenApiJson();

namespace {

HttpResponse Secured(HttpResponse response) {
  response.headers.insert(
      response.headers.end(),
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  return response;
}

// Google's clients may send their key in the query.
Caller WithKeyFromQuery(const HttpRequest& request) {
  const auto header = [&request](std::string_view name) {
    std::string value = request.caller.header(name);
    if (name != "x-goog-api-key" || !value.empty()) return value;
    for (const auto& [parameter, text] : ParseQuery(request.query).value_or(Query())) {
      if (parameter == "key") value = text;
    }
    return value;
  };
  return {.address = request.caller.address, .header = header};
}

absl::StatusOr<std::string> ReadBody(const HttpRequest& request, int limit, Traffic& traffic) {
  absl::StatusOr<std::string> body = request.read_body([&](int64_t bytes) {
    if (bytes <= limit - traffic.received()) return traffic.Receive(bytes);
    return WithHttpStatus(413,
                          Invalid("the body is larger than the limit of ", limit >> 20, " MiB"));
  });
  // A caller whose chunks are malformed, or who stalled, is still there to hear of it.
  return absl::IsCancelled(body.status()) ? WithHttpStatus(400, body.status()) : std::move(body);
}

}  // namespace

HttpFront::HttpFront(const Admission& admission, SiteGuard guard)
    : admission_(admission), guard_(std::move(guard)) {
  AddFile("/openapi.json", "application/json", OpenApiJson());
}

void HttpFront::Add(const Route& route) {
  const auto answer = [this, route](const HttpRequest& request, const Call& call,
                                    Traffic& traffic) -> absl::StatusOr<HttpResponse> {
    RETURN_IF_ERROR(guard_.CheckOrigin(request.caller));
    ASSIGN_OR_RETURN(Query query, ParseQuery(request.query));
    const RouteRequest input = {
        .query = std::move(query),
        .content_type = request.caller.header("content-type"),
        .read_body = [&](int limit) { return ReadBody(request, limit, traffic); }};
    ASSIGN_OR_RETURN(std::string json, route.answer(call, input));
    return HttpResponse{.content_type = "application/json", .body = std::move(json) + "\n"};
  };
  entries_.emplace(
      route.path, Entry{route.method, route.dialect, Interceptor(route.name, &admission_), answer});
}

void HttpFront::AddFile(std::string_view path, std::string_view content_type,
                        std::string_view bytes) {
  const auto answer = [=](const HttpRequest& /*request*/, const Call& /*call*/,
                          Traffic& /*traffic*/) {
    return HttpResponse{.content_type = std::string(content_type), .body = std::string(bytes)};
  };
  entries_.emplace(path, Entry{"GET", Dialect::kOurs, Interceptor("GetFile", nullptr), answer});
}

HttpResponse HttpFront::Dispatch(const HttpRequest& request) const {
  const auto found = entries_.find(request.path);
  if (found == entries_.end()) {
    return ErrorResponse(absl::NotFoundError("there is no such path; /openapi.json lists them"));
  }
  const Entry& entry = found->second;
  if (request.method != entry.method) {
    HttpResponse refusal = ErrorResponse(
        WithHttpStatus(405, absl::UnimplementedError(request.path + " takes " + entry.method)),
        entry.dialect);
    refusal.headers.emplace_back("Allow", entry.method == "GET" ? "GET, HEAD" : entry.method);
    return refusal;
  }
  Call call;
  call.hung_up = request.hung_up;
  call.cancelled = [token = request.hung_up] { return token.stop_requested(); };
  HttpResponse response;
  const auto work = [&](Traffic& traffic) -> absl::Status {
    RETURN_IF_ERROR(guard_.CheckHost(request.caller));
    ASSIGN_OR_RETURN(response, entry.answer(request, call, traffic));
    traffic.Send(std::ssize(response.body));
    return absl::OkStatus();
  };
  const absl::Status status = entry.interceptor.Run(
      entry.dialect == Dialect::kGoogle ? WithKeyFromQuery(request) : request.caller, call, work);
  if (!status.ok()) response = ErrorResponse(status, entry.dialect);
  response.headers.emplace_back("X-Request-Id", call.trace.id);
  return response;
}

HttpResponse HttpFront::Answer(const HttpRequest& request) const {
  return Secured(Dispatch(request));
}

HttpResponse HttpFront::Reject(int status, std::string_view cause) const {
  return Secured(ErrorResponse(WithHttpStatus(status, Invalid(cause))));
}

}  // namespace tagbank
