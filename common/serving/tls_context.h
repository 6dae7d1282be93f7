#ifndef TAGBANK_COMMON_SERVING_TLS_CONTEXT_H_
#define TAGBANK_COMMON_SERVING_TLS_CONTEXT_H_

#include <openssl/types.h>

#include <memory>

#include "absl/status/statusor.h"
#include "common/serving/tls.h"

namespace tagbank {

using TlsContext = std::shared_ptr<SSL_CTX>;

// OpenSSL's settings for a server with these files, as they are now.
absl::StatusOr<TlsContext> ServerContext(const TlsFiles& files);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_TLS_CONTEXT_H_
