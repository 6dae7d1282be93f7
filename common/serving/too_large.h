// RESOURCE_EXHAUSTED stands both for load, which passes, and for a size that will never fit. Only
// the code and the message cross a hop, so the message tells them apart.
#ifndef TAGBANK_COMMON_SERVING_TOO_LARGE_H_
#define TAGBANK_COMMON_SERVING_TOO_LARGE_H_

#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/match.h"

namespace tagbank {

// Ends the message of each refusal for Refusal::kSize.
inline constexpr std::string_view kNeverFits = "; trying again cannot help";

inline bool IsTooLarge(const absl::Status& status) {
  constexpr std::string_view kGrpcsOwn = "message larger than max";
  return absl::IsResourceExhausted(status) &&
         (status.message().ends_with(kNeverFits) || absl::StrContains(status.message(), kGrpcsOwn));
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_TOO_LARGE_H_
