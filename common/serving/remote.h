#ifndef TAGBANK_COMMON_SERVING_REMOTE_H_
#define TAGBANK_COMMON_SERVING_REMOTE_H_

#include <string>

#include "common/serving/tls.h"

namespace tagbank {

// How a client secures its calls.
struct RemoteSecurity {
  // TLS, which any of the other fields implies. With no `files.ca`, the system's authorities count.
  bool tls = false;
  TlsFiles files;
  // The name that the server's certificate must hold, if not the host that is called.
  std::string name;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_REMOTE_H_
