// The PEM files that one end of a connection works with.
#ifndef TAGBANK_COMMON_SERVING_TLS_H_
#define TAGBANK_COMMON_SERVING_TLS_H_

#include <string>

#include "absl/status/status.h"

namespace tagbank {

// Any may be empty.
struct TlsFiles {
  // This end's certificate chain, and its private key.
  std::string cert;
  std::string key;
  // The authorities that must have signed the other end's certificate.
  std::string ca;
};

// Fails with the cause for files that no handshake could use. Notes in the metrics, under `use`,
// when the certificate expires.
absl::Status CheckTls(const TlsFiles& files, const std::string& use);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_TLS_H_
