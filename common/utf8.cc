#include "common/utf8.h"

#include "common/glib_string.h"

namespace tagbank {

std::string ValidUtf8(std::string_view text) {
  return GlibString(g_utf8_make_valid(std::string(text).c_str(), std::ssize(text))).get();
}

}  // namespace tagbank
