// The web page's files, which are built into the program.
#ifndef TAGBANK_CLIENTS_WEB_PAGE_H_
#define TAGBANK_CLIENTS_WEB_PAGE_H_

#include <string_view>

#include "absl/types/span.h"

namespace tagbank {

struct WebFile {
  // Where it is served. "/" is the page itself.
  std::string_view path;
  std::string_view content_type;
  std::string_view bytes;
};

absl::Span<const WebFile> WebFiles();

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_WEB_PAGE_H_
