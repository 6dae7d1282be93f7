#ifndef TAGBANK_SERVICES_GATEWAY_HTTP_JSON_BODY_H_
#define TAGBANK_SERVICES_GATEWAY_HTTP_JSON_BODY_H_

#include <google/protobuf/message.h>

#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace tagbank {

enum class UnknownFields : uint8_t { kRefuse, kIgnore };

// Reads protobuf's JSON form, in time and memory that keep in proportion to its length.
absl::Status ParseJsonBody(std::string json, UnknownFields unknown,
                           google::protobuf::Message& message);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_HTTP_JSON_BODY_H_
