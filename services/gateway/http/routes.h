// The public calls as HTTP and JSON. openapi.json describes them.
#ifndef TAGBANK_SERVICES_GATEWAY_HTTP_ROUTES_H_
#define TAGBANK_SERVICES_GATEWAY_HTTP_ROUTES_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/serving/call.h"
#include "services/gateway/http/answers.h"
#include "services/gateway/http/query.h"
#include "tagbank/v1/reasoner.pb.h"

namespace tagbank {

class GatewayService;
class VisionService;

struct RouteRequest {
  Query query;
  std::string content_type;
  // Fails for a body of more than `limit` bytes.
  std::function<absl::StatusOr<std::string>(int limit)> read_body;
};

struct Route {
  std::string method;
  std::string path;
  // Of the same call in gRPC, with which it shares its metrics.
  std::string name;
  std::function<absl::StatusOr<std::string>(const Call&, const RouteRequest&)> answer;
  Dialect dialect = Dialect::kOurs;
};

std::vector<Route> GatewayRoutes(GatewayService& gateway, VisionService& vision);

using ReasonFunction =
    std::function<absl::StatusOr<v1::ReasonResponse>(const Call&, const v1::ReasonRequest&)>;
Route ReasonRoute(ReasonFunction reason);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_HTTP_ROUTES_H_
