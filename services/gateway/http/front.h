#ifndef TAGBANK_SERVICES_GATEWAY_HTTP_FRONT_H_
#define TAGBANK_SERVICES_GATEWAY_HTTP_FRONT_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "common/serving/http.h"
#include "services/gateway/http/answers.h"
#include "services/gateway/http/routes.h"
#include "services/gateway/http/site_guard.h"

namespace tagbank {

// Puts routes behind the same Interceptor as gRPC's methods, and serves files to anyone.
class HttpFront final : public HttpHandler {
 public:
  // It has /openapi.json from the start.
  HttpFront(const Admission& admission, SiteGuard guard);

  // Only before serving.
  void Add(const Route& route);
  void AddFile(std::string_view path, std::string_view content_type, std::string_view bytes);

  HttpResponse Answer(const HttpRequest& request) const override;
  HttpResponse Reject(int status, std::string_view cause) const override;

 private:
  struct Entry {
    std::string method;
    Dialect dialect;
    Interceptor interceptor;
    std::function<absl::StatusOr<HttpResponse>(const HttpRequest&, const Call&, Traffic&)> answer;
  };

  HttpResponse Dispatch(const HttpRequest& request) const;

  const Admission& admission_;
  SiteGuard guard_;
  // By path.
  std::map<std::string, Entry> entries_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_HTTP_FRONT_H_
