#include "common/serving/api_keys.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/sha256.h"
#include "common/status.h"

namespace tagbank {
namespace {

constexpr size_t kMinKeyBytes = 16;
constexpr size_t kMaxKeyBytes = 512;
constexpr size_t kMaxFileBytes = 16 << 20;

// A comment takes a whole line, or follows a key and a space.
std::string_view WithoutComment(std::string_view line) {
  line = absl::StripAsciiWhitespace(line);
  if (line.starts_with('#')) return "";
  return absl::StripTrailingAsciiWhitespace(
      line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

}  // namespace

absl::Status CheckApiKey(std::string_view key) {
  if (key.size() >= kMinKeyBytes && key.size() <= kMaxKeyBytes &&
      std::ranges::all_of(key, absl::ascii_isgraph)) {
    return absl::OkStatus();
  }
  return Invalid("an API key has ", kMinKeyBytes, " to ", kMaxKeyBytes,
                 " ASCII characters and no space; `openssl rand -hex 24` makes one");
}

absl::Status ApiKeys::Load() {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file_, kMaxFileBytes));
  const std::string text =
      absl::StrReplaceAll(absl::StripPrefix(bytes, "\xEF\xBB\xBF"), {{"\r\n", "\n"}, {"\r", "\n"}});
  std::set<std::string> digests;
  absl::Status status;
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const std::string_view key = WithoutComment(line);
    if (key.empty()) continue;
    const absl::Status checked = CheckApiKey(key);
    status.Update(InContext(absl::StrCat("line ", number), checked));
    if (checked.ok()) digests.insert(Sha256().Add(key).Finish());
  }
  if (digests.empty()) status.Update(Invalid("it has no API key"));
  const absl::MutexLock lock(mutex_);
  digests_ = std::move(digests);
  return InContext(file_.string(), status);
}

absl::Status ApiKeys::Admit(std::string_view key) const {
  if (key.empty()) {
    return absl::UnauthenticatedError(
        "this server needs an API key, in the header \"authorization: Bearer KEY\"");
  }
  const std::string digest = Sha256().Add(key).Finish();
  const absl::MutexLock lock(mutex_);
  if (digests_.contains(digest)) return absl::OkStatus();
  return absl::UnauthenticatedError("this server does not know the API key");
}

}  // namespace tagbank
