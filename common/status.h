// Early returns for absl::Status and absl::StatusOr.
#ifndef TAGBANK_COMMON_STATUS_H_
#define TAGBANK_COMMON_STATUS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define TAGBANK_JOIN_INNER(a, b) a##b
#define TAGBANK_JOIN(a, b) TAGBANK_JOIN_INNER(a, b)

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TAGBANK_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                                \
  if (!result.ok()) return std::move(result).status();       \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSIGN_OR_RETURN(target, expression) \
  TAGBANK_ASSIGN_OR_RETURN(TAGBANK_JOIN(result_, __LINE__), target, expression)

namespace tagbank {

// INVALID_ARGUMENT with the parts joined as absl::StrCat joins them.
template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// The same failure, with "context: " before its message. Success stays success.
inline absl::Status InContext(std::string_view context, const absl::Status& status) {
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

template <typename T>
absl::StatusOr<T> InContext(std::string_view context, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return InContext(context, result.status());
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_STATUS_H_
