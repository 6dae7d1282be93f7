// What the handler of an HttpPort sees of HTTP.
#ifndef TAGBANK_COMMON_SERVING_HTTP_H_
#define TAGBANK_COMMON_SERVING_HTTP_H_

#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/serving/interceptor.h"

namespace tagbank {

struct HttpRequest {
  // Is told of each further part of the body before that is kept, and may refuse it.
  using Charge = absl::FunctionRef<absl::Status(int64_t bytes)>;

  // HEAD is given as GET.
  std::string method;
  std::string path;
  // As it was sent, without the "?".
  std::string query;
  Caller caller;
  std::stop_token hung_up;
  // Call it once at most. Until then, a caller who asked for "100 Continue" sends no body.
  std::function<absl::StatusOr<std::string>(Charge)> read_body;
};

struct HttpResponse {
  int status = 200;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers = {};
};

// Thread-safe.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  virtual HttpResponse Answer(const HttpRequest& request) const = 0;
  // The answer, with this status, to a request that is not sound HTTP.
  virtual HttpResponse Reject(int status, std::string_view cause) const = 0;
};

// The parts of a multipart/form-data body, by name. There may be a few.
absl::StatusOr<std::multimap<std::string, std::string>> ParseForm(const std::string& content_type,
                                                                  std::string_view body);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_HTTP_H_
