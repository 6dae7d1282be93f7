#ifndef TAGBANK_CLIENTS_CLI_FATAL_H_
#define TAGBANK_CLIENTS_CLI_FATAL_H_

#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/cord.h"

namespace tagbank {

inline constexpr std::string_view kFatalPayload = "tagbank/fatal";

// Marks a failure that is not one picture's own, so that the rest would meet it too. The code alone
// cannot tell a missing model from a missing file.
inline absl::Status Fatal(absl::Status failure) {
  failure.SetPayload(kFatalPayload, absl::Cord());
  return failure;
}

inline bool IsFatal(const absl::Status& status) {
  return status.GetPayload(kFatalPayload).has_value();
}

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_FATAL_H_
