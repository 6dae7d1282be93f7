#include "common/utf8.h"

#include <glib.h>

#include <memory>

namespace tagbank {

std::string ValidUtf8(std::string_view text) {
  const std::unique_ptr<char, decltype(&g_free)> valid(
      g_utf8_make_valid(std::string(text).c_str(), std::ssize(text)), &g_free);
  return valid.get();
}

}  // namespace tagbank
