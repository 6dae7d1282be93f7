// Writing for people: text that is safe to show, and the two output streams.
#ifndef TAGBANK_CLIENTS_CLI_TERMINAL_H_
#define TAGBANK_CLIENTS_CLI_TERMINAL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace tagbank {

// `text` with escapes such as \x1b in place of all that could drive a terminal or reorder a line:
// control characters, direction marks and bytes that are not UTF-8.
std::string Printable(std::string_view text);

// The columns that Printable text takes up.
int DisplayWidth(std::string_view text);

// Printable `text`, with spaces after it up to `width` columns.
std::string Padded(std::string_view text, int width);

// The width of the terminal behind a file descriptor. Empty if it is no terminal, or a dumb one.
std::optional<int> TerminalColumns(int descriptor);

// "1 label", "2 labels".
std::string Counted(int64_t count, std::string_view noun);

// Writes results to stdout, at once. If the reader has gone, the process ends quietly by SIGPIPE.
absl::Status Print(std::string_view text);

// Writes "tagbank: MESSAGE" to stderr as one Printable line.
void Tell(std::string_view message);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_TERMINAL_H_
