#include "services/gateway/http/site_guard.h"

#include <glib.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/serving/address.h"

namespace tagbank {
namespace {

// Of HOST or HOST:PORT.
std::string HostOf(std::string_view authority) {
  const bool has_port = absl::StrContains(authority, ':') && !authority.ends_with(']');
  const auto address = Address::Parse(absl::StrCat(authority, has_port ? "" : ":0"));
  return std::string(address.ok() ? absl::StripSuffix(address->host, ".") : authority);
}

bool IsAmong(std::string_view host, const std::vector<std::string>& names) {
  return std::ranges::any_of(
      names, [&](const std::string& name) { return absl::EqualsIgnoreCase(HostOf(name), host); });
}

bool IsLocalOrNumeric(const std::string& host) {
  return absl::EqualsIgnoreCase(host, "localhost") || g_hostname_is_ip_address(host.c_str()) != 0;
}

}  // namespace

absl::Status SiteGuard::CheckHost(const Caller& caller) const {
  if (keys || certificates) return absl::OkStatus();
  const std::string host = HostOf(caller.header("host"));
  if (host.empty() || IsLocalOrNumeric(host) || IsAmong(host, hosts)) return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat("without keys, this server answers only to localhost, IP addresses and the ",
                   "names in its --http-host, and not to ", host));
}

absl::Status SiteGuard::CheckOrigin(const Caller& caller) const {
  const std::string site = caller.header("sec-fetch-site");
  const std::string origin = caller.header("origin");
  bool ours = site == "same-origin" || site == "none";
  // Browsers send that header only to https and localhost. Elsewhere the origin must be the host,
  // unless a proxy has changed that: then a key shows the page to be ours, or the name does.
  if (site.empty()) {
    const std::string_view authority =
        absl::StripPrefix(absl::StripPrefix(origin, "https://"), "http://");
    const std::string host = HostOf(authority);
    ours = origin.empty() || keys || absl::EqualsIgnoreCase(authority, caller.header("host")) ||
           (!IsLocalOrNumeric(host) && IsAmong(host, hosts));
  }
  if (ours) return absl::OkStatus();
  return absl::PermissionDeniedError("the pages of other sites may not call this server");
}

}  // namespace tagbank
