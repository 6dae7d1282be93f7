// Self-contained HTML pages, in one look.
#ifndef TAGBANK_COMMON_HTML_H_
#define TAGBANK_COMMON_HTML_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "common/files.h"

namespace tagbank {

// `text` as it may stand in an element or a quoted attribute. Bytes that are not UTF-8 become
// U+FFFD.
std::string EscapeHtml(std::string_view text);

// A whole page, light or dark as the reader prefers. `title` is text and `body` is HTML. The page
// forbids scripts and fetching: images must be data: URLs.
//
// Colours: --ink, --muted, --line, --paper, --card, --accent, --good and --bad. Classes: muted,
// note (a warning), card, grid (of cards), wide (a grid of larger ones), scroll (around a broad
// table) and number (a cell).
std::string HtmlPage(std::string_view title, std::string_view body);

// Fails unless a page can be written to `path`, which must be new, empty or an HTML file.
absl::Status CheckHtmlPath(const fs::path& path);

// CheckHtmlPath, and then writes the page whole or not at all.
absl::Status WriteHtml(const fs::path& path, std::string_view page);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_HTML_H_
