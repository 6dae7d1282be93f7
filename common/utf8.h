#ifndef TAGBANK_COMMON_UTF8_H_
#define TAGBANK_COMMON_UTF8_H_

#include <string>
#include <string_view>

namespace tagbank {

// `text` with U+FFFD in place of each NUL and each byte that is not UTF-8.
std::string ValidUtf8(std::string_view text);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_UTF8_H_
