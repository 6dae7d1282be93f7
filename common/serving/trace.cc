#include "common/serving/trace.h"

#include <cstdint>
#include <vector>

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tagbank {
namespace {

bool IsHex(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == text.npos;
}

bool IsId(std::string_view text, size_t digits) {
  return IsHex(text, digits) && text.find_first_not_of('0') != text.npos;
}

std::string RandomSpan() {
  thread_local absl::BitGen random;
  return absl::StrCat(absl::Hex(absl::Uniform<uint64_t>(random, 1, UINT64_MAX), absl::kZeroPad16));
}

}  // namespace

Trace Trace::Continuing(std::string_view traceparent) {
  // Versions after 00 may add fields.
  const std::vector<std::string> fields = absl::StrSplit(traceparent, absl::MaxSplits('-', 4));
  if (fields.size() < 4 || !IsHex(fields[0], 2) || fields[0] == "ff" ||
      (fields[0] == "00" && fields.size() > 4) || !IsId(fields[1], 32) || !IsId(fields[2], 16) ||
      !IsHex(fields[3], 2)) {
    return {.id = RandomSpan() + RandomSpan(), .span = RandomSpan(), .parent = ""};
  }
  return {.id = fields[1], .span = RandomSpan(), .parent = fields[2], .flags = fields[3]};
}

std::string Trace::Header() const { return absl::StrCat("00-", id, "-", span, "-", flags); }

}  // namespace tagbank
