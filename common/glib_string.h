#ifndef TAGBANK_COMMON_GLIB_STRING_H_
#define TAGBANK_COMMON_GLIB_STRING_H_

#include <glib.h>

#include <memory>

namespace tagbank {

struct GlibFree {
  void operator()(char* text) const { g_free(text); }
};

// Owns a string that GLib has allocated.
using GlibString = std::unique_ptr<char, GlibFree>;

}  // namespace tagbank

#endif  // TAGBANK_COMMON_GLIB_STRING_H_
