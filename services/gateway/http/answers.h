// The JSON of the HTTP port's answers.
#ifndef TAGBANK_SERVICES_GATEWAY_HTTP_ANSWERS_H_
#define TAGBANK_SERVICES_GATEWAY_HTTP_ANSWERS_H_

#include <google/protobuf/json/json.h>

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "common/serving/http.h"
#include "tagbank/v1/annotator.pb.h"

namespace tagbank {

enum class Dialect : uint8_t { kOurs, kGoogle };

// `failure` with an HTTP status other than the usual one for its code.
absl::Status WithHttpStatus(int status, absl::Status failure);

HttpResponse ErrorResponse(const absl::Status& failure, Dialect dialect = Dialect::kOurs);

absl::StatusOr<std::string> ProtoJson(const google::protobuf::Message& message,
                                      const google::protobuf::json::PrintOptions& options);
std::string BatchJson(const v1::BatchAnnotateResponse& batch);
absl::StatusOr<std::string> ModelsJson(const v1::ListModelsResponse& list);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_HTTP_ANSWERS_H_
