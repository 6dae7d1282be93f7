// The part of a URL that follows its "?".
#ifndef TAGBANK_SERVICES_GATEWAY_HTTP_QUERY_H_
#define TAGBANK_SERVICES_GATEWAY_HTTP_QUERY_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "tagbank/v1/annotator.pb.h"

namespace tagbank {

// Names and values, in order, as UTF-8.
using Query = std::vector<std::pair<std::string, std::string>>;

absl::StatusOr<Query> ParseQuery(std::string_view text);

// docs/http.md lists the parameters.
absl::StatusOr<v1::Settings> SettingsOf(const Query& query);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_HTTP_QUERY_H_
