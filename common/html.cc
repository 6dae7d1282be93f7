#include "common/html.h"

#include <unistd.h>

#include <cerrno>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/glib_string.h"
#include "common/status.h"
#include "common/utf8.h"

namespace tagbank {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1b2028; --muted: #5d6877; --line: #dde2e9;
  --paper: #f6f7f9; --card: #fff; --accent: #2b66d9; --good: #17895a; --bad: #cf3f32; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ee; --muted: #98a3b3; --line: #313945; --paper: #12161c; --card: #1a2028;
    --accent: #6ea2ff; --good: #45c48d; --bad: #ff7f70; }
}
* { box-sizing: border-box; }
body { max-width: 74rem; margin: 0 auto; padding: 2rem 1.25rem 4rem; color: var(--ink);
  background: var(--paper); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { margin: 0; font-size: 1.7rem; line-height: 1.25; }
h2 { margin: 2.5rem 0 .25rem; font-size: 1.2rem; }
h3 { margin: 1.25rem 0 .5rem; font-size: 1rem; }
p { max-width: 50rem; margin: .25rem 0 1rem; }
a { color: var(--accent); text-decoration: none; }
summary { margin: .75rem 0; color: var(--accent); cursor: pointer; }
figure { margin: 0; }
img, svg { max-width: 100%; }
svg text { fill: var(--muted); }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .75rem; border-bottom: 1px solid var(--line); text-align: left; }
thead th { color: var(--muted); font-size: .85rem; }
tbody th { font-weight: normal; }
.number { text-align: right; }
.muted { color: var(--muted); }
.note { max-width: none; padding: .6rem 1rem; border-left: 4px solid var(--bad); border-radius: 4px;
  background: color-mix(in srgb, var(--bad) 10%, var(--card)); }
.card { min-width: 0; padding: .75rem 1rem; border: 1px solid var(--line); border-radius: 8px;
  background: var(--card); }
.grid { display: grid; gap: .75rem; grid-template-columns: repeat(auto-fill, minmax(10.5rem, 1fr)); }
.grid.wide { grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)); }
.scroll { overflow-x: auto; }
</style>
)";

}  // namespace

std::string EscapeHtml(std::string_view text) {
  return GlibString(g_markup_escape_text(ValidUtf8(text).c_str(), -1)).get();
}

std::string HtmlPage(std::string_view title, std::string_view body) {
  return absl::StrCat(kHead, "<title>", EscapeHtml(title), "</title>\n<body>\n", body,
                      "\n</body>\n</html>\n");
}

absl::Status CheckHtmlPath(const fs::path& path) {
  const std::string cannot = absl::StrCat("cannot write ", path.string());
  // The dot makes this fail for a parent that is no folder, too.
  if (access((path.parent_path() / ".").c_str(), W_OK | X_OK) != 0) {
    return absl::ErrnoToStatus(errno, cannot);
  }
  std::error_code error;
  const fs::file_type type = fs::status(path, error).type();
  if (type == fs::file_type::not_found) return absl::OkStatus();
  if (error) return absl::ErrnoToStatus(error.value(), cannot);
  if (type != fs::file_type::regular) return Invalid(cannot, ": it is not a regular file");
  if (fs::is_empty(path, error)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  const std::string_view start = absl::StripLeadingAsciiWhitespace(file->bytes());
  if (absl::StartsWithIgnoreCase(start, "<!doctype html") ||
      absl::StartsWithIgnoreCase(start, "<html")) {
    return absl::OkStatus();
  }
  return Invalid(cannot, ": it exists, and is not an HTML file");
}

absl::Status WriteHtml(const fs::path& path, std::string_view page) {
  RETURN_IF_ERROR(CheckHtmlPath(path));
  return WriteFile(path, page);
}

}  // namespace tagbank
