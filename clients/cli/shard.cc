#include "clients/cli/shard.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/sha256.h"
#include "common/status.h"

namespace tagbank {

absl::StatusOr<Shard> Shard::Parse(std::string_view text) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('/', 1));
  Shard shard;
  if (absl::SimpleAtoi(parts.first, &shard.index) && absl::SimpleAtoi(parts.second, &shard.count) &&
      shard.index < shard.count) {
    return shard;
  }
  return Invalid("expected I/N with I from 0 to N-1, such as 0/4, and got \"", text, "\"");
}

bool Shard::Holds(std::string_view name) const { return ShortDigest(name) % count == index; }

}  // namespace tagbank
