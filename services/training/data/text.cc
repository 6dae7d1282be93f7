#include "services/training/data/text.h"

#include <glib.h>

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "common/utf8.h"
#include "common/yaml.h"

namespace tagbank {

absl::StatusOr<std::string_view> Utf8Text(std::string_view bytes) {
  const char* end = nullptr;
  if (!bytes.empty() && g_utf8_validate_len(bytes.data(), bytes.size(), &end) == 0) {
    const int line = static_cast<int>(std::count(std::to_address(bytes.begin()), end, '\n')) + 1;
    if (*end == '\0') return InvalidAt(line, "a null byte; the file is damaged, or is UTF-16");
    return InvalidAt(line,
                     "the text is not UTF-8, but perhaps UTF-16 or Windows-1252; save it as UTF-8 "
                     "(in Excel, \"CSV UTF-8\")");
  }
  return absl::StripPrefix(bytes, "\xEF\xBB\xBF");
}

std::string_view Trim(std::string_view text) {
  do {
    text = absl::StripAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, kNoBreakSpace) || absl::ConsumeSuffix(&text, kNoBreakSpace));
  return text;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxBytes = 80;
  std::string head(text.substr(0, kMaxBytes));
  std::ranges::replace_if(head, absl::ascii_iscntrl, ' ');
  return absl::StrCat("\"", ValidUtf8(head), text.size() > kMaxBytes ? "...\"" : "\"");
}

absl::Status ForEachLine(const fs::path& file,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, kMaxTextBytes));
  ASSIGN_OR_RETURN(const std::string_view text, InContext(file.string(), Utf8Text(bytes)));
  int number = 0;
  for (const std::string_view raw : absl::StrSplit(text, text.contains('\n') ? '\n' : '\r')) {
    ++number;
    const std::string_view line = Trim(raw);
    if (line.empty()) continue;
    if (const absl::Status status = visit(line); !status.ok()) {
      return InContext(absl::StrCat(file.string(), ": line ", number), status);
    }
  }
  return absl::OkStatus();
}

}  // namespace tagbank
