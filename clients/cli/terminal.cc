#include "clients/cli/terminal.h"

#include <glib.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace tagbank {
namespace {

bool IsSafeToShow(gunichar character) {
  // Persian and emoji are spelled with the two joiners.
  if (character == U'\u200c' || character == U'\u200d') return true;
  const GUnicodeType type = g_unichar_type(character);
  return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
         type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const gunichar character = g_utf8_get_char_validated(&text.front(), std::ssize(text));
    const bool valid = g_unichar_validate(character) != 0;
    const size_t size = valid ? g_unichar_to_utf8(character, nullptr) : 1;
    if (valid && IsSafeToShow(character)) {
      shown += text.substr(0, size);
    } else if (size == 1) {
      absl::StrAppendFormat(&shown, "\\x%02x", static_cast<uint8_t>(text[0]));
    } else {
      absl::StrAppendFormat(&shown, "\\u%04x", character);
    }
    text.remove_prefix(size);
  }
  return shown;
}

int DisplayWidth(std::string_view text) {
  int width = 0;
  for (size_t i = 0; i < text.size(); i += g_utf8_skip[static_cast<uint8_t>(text[i])]) {
    const gunichar character = g_utf8_get_char(&text[i]);
    if (g_unichar_iszerowidth(character) == 0) width += g_unichar_iswide(character) != 0 ? 2 : 1;
  }
  return width;
}

std::string Padded(std::string_view text, int width) {
  return absl::StrCat(text, std::string(std::max(0, width - DisplayWidth(text)), ' '));
}

std::optional<int> TerminalColumns(int descriptor) {
  winsize size = {};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
  if (g_strcmp0(std::getenv("TERM"), "dumb") == 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : 80;
}

std::string Counted(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

absl::Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  const int error = errno;
  if (error == EPIPE) {
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  return absl::ErrnoToStatus(error, "cannot write the output");
}

void Tell(std::string_view message) {
  std::fputs(absl::StrCat("tagbank: ", Printable(message), "\n").c_str(), stderr);
}

}  // namespace tagbank
