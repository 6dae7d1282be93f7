#ifndef TAGBANK_COMMON_SERVING_HTTP_EXCHANGE_H_
#define TAGBANK_COMMON_SERVING_HTTP_EXCHANGE_H_

#include <cstdint>
#include <stop_token>
#include <string>

#include "absl/functional/function_ref.h"
#include "common/serving/connection.h"
#include "common/serving/http.h"

namespace tagbank {

// What is to become of a connection. kLinger is a close while the peer may still be sending.
enum class Afterwards : uint8_t { kKeep, kClose, kLinger };

// Reads one request from the caller at `peer`, and writes its answer. `keep` is asked in between,
// whether the connection may stay open.
Afterwards Exchange(Connection& connection, const std::string& peer, const std::stop_token& hung_up,
                    const HttpHandler& handler, absl::FunctionRef<bool()> keep);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_HTTP_EXCHANGE_H_
