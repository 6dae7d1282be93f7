#ifndef TAGBANK_COMMON_JSON_LINE_H_
#define TAGBANK_COMMON_JSON_LINE_H_

#include <string>

namespace tagbank {

// A nlohmann JSON value as one line of printable ASCII, so that no text in it can end a line or
// drive a terminal. Bytes that are not UTF-8 become U+FFFD.
template <typename Json>
std::string JsonLine(const Json& json) {
  return json.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_JSON_LINE_H_
