#include "clients/cli/client.h"

#include "clients/cli/fatal.h"
#include "common/serving/grpc_methods.h"
#include "common/serving/transport.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct Refuser {
  absl::StatusOr<v1::AnnotateResponse> Annotate(const Call& /*call*/,
                                                const v1::AnnotateRequest& /*request*/) {
    ++calls;
    return Refuse(reason, "mind the --memory-budget");
  }

  Refusal reason;
  int calls = 0;
};

absl::Status RefusalFor(Refusal reason, const std::string& address) {
  Refuser refuser = {.reason = reason};
  GrpcMethods methods(nullptr);
  methods.Add("tagbank.v1.Annotator", "Annotate", refuser, &Refuser::Annotate);
  const auto server = ServeInProcess(methods);
  absl::Status status = Client(InProcessChannel(*server), address).Annotate({}).status();
  EXPECT_EQ(refuser.calls, 1);
  return status;
}

TEST(Client, TellsLoadFromSizeHoweverTheRefusalIsWorded) {
  for (const char* address : {"", "far:1"}) {
    EXPECT_TRUE(Client::IsBusy(RefusalFor(Refusal::kMemory, address)));
    const absl::Status too_large = RefusalFor(Refusal::kSize, address);
    EXPECT_TRUE(absl::IsResourceExhausted(too_large));
    EXPECT_FALSE(Client::IsBusy(too_large));
    EXPECT_FALSE(IsFatal(too_large));
  }
}

TEST(Client, NamesAServersFlagOnlyWhereThereIsAServer) {
  EXPECT_THAT(RefusalFor(Refusal::kSize, "far:1").message(), HasSubstr("--memory-budget"));
  EXPECT_THAT(RefusalFor(Refusal::kSize, "").message(), Not(HasSubstr("--memory-budget")));
}

}  // namespace
}  // namespace tagbank
