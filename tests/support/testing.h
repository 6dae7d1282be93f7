// What every C++ test uses: status assertions, scratch folders and the research data.
#ifndef TAGBANK_TESTS_SUPPORT_TESTING_H_
#define TAGBANK_TESTS_SUPPORT_TESTING_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "absl/log/check.h"
#include "common/files.h"
#include "common/status.h"

namespace tagbank {

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }

template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

#define ASSERT_OK(expression) ASSERT_EQ(::tagbank::StatusOf(expression), absl::OkStatus())

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TAGBANK_ASSERT_OK_AND_ASSIGN(result, target, expression) \
  auto result = (expression);                                    \
  ASSERT_OK(result);                                             \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSERT_OK_AND_ASSIGN(target, expression) \
  TAGBANK_ASSERT_OK_AND_ASSIGN(TAGBANK_JOIN(result_, __LINE__), target, expression)

// Matches a Status or StatusOr with this code, and with `text` in its message.
MATCHER_P2(FailsWith, code, text, "") {
  const absl::Status& status = StatusOf(arg);
  *result_listener << status.ToString();
  return status.code() == code && status.message().find(text) != std::string_view::npos;
}

inline auto IsInvalid(const std::string& text) {
  return FailsWith(absl::StatusCode::kInvalidArgument, text);
}

// A new folder that is removed with the object.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = fs::temp_directory_path() / "tagbank-test-XXXXXX";
    CHECK(mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

// The public data sets: $TAGBANK_DATA, or else ../shared/data beside the checkout.
inline fs::path DataFolder() {
  const char* folder = std::getenv("TAGBANK_DATA");
  return folder != nullptr ? fs::path(folder) : fs::path(TAGBANK_SOURCE_DIR) / "../shared/data";
}

#define SKIP_WITHOUT_DATA(name)                      \
  if (!fs::exists(::tagbank::DataFolder() / (name))) \
  GTEST_SKIP() << "needs " << ::tagbank::DataFolder() / (name)

}  // namespace tagbank

#endif  // TAGBANK_TESTS_SUPPORT_TESTING_H_
