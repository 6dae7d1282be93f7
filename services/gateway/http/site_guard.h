#ifndef TAGBANK_SERVICES_GATEWAY_HTTP_SITE_GUARD_H_
#define TAGBANK_SERVICES_GATEWAY_HTTP_SITE_GUARD_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/serving/interceptor.h"

namespace tagbank {

// Keeps the pages of other sites from using a server through the browser of someone who can reach
// it. Programs other than browsers send none of the headers that it refuses, but for Host.
struct SiteGuard {
  // Against DNS rebinding, by which a site makes its own name lead here.
  absl::Status CheckHost(const Caller& caller) const;
  absl::Status CheckOrigin(const Caller& caller) const;

  // What callers must show.
  bool keys = false;
  bool certificates = false;
  // The names that are ours, beside localhost.
  std::vector<std::string> hosts;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_HTTP_SITE_GUARD_H_
