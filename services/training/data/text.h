// What the readers of text files share.
#ifndef TAGBANK_SERVICES_TRAINING_DATA_TEXT_H_
#define TAGBANK_SERVICES_TRAINING_DATA_TEXT_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/files.h"

namespace tagbank {

inline constexpr size_t kMaxTextBytes = size_t{2} << 30;

// `bytes` without a byte order mark, or an error with the first line that is not UTF-8.
absl::StatusOr<std::string_view> Utf8Text(std::string_view bytes);

// `text` without the white space around it, no-break spaces included.
std::string_view Trim(std::string_view text);

// `text` in quotes for a message: shortened, and with no control characters.
std::string Quoted(std::string_view text);

// Calls `visit` on each line of a file that is not blank, trimmed. A failure names the file and
// the line.
absl::Status ForEachLine(const fs::path& file,
                         absl::FunctionRef<absl::Status(std::string_view)> visit);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DATA_TEXT_H_
