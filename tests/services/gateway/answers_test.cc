#include "services/gateway/http/answers.h"

#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::Key;

TEST(ErrorResponse, InvitesARetryOnlyIfThatCanHelp) {
  EXPECT_THAT(ErrorResponse(Refuse(Refusal::kQueue, "busy")).headers, Contains(Key("Retry-After")));
  const HttpResponse too_large =
      ErrorResponse(InContext("features", Refuse(Refusal::kSize, "big")));
  EXPECT_EQ(too_large.status, 429);
  EXPECT_THAT(too_large.headers, IsEmpty());
}

}  // namespace
}  // namespace tagbank
