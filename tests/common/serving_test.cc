// The parts of serving that need no port.
#include <atomic>
#include <map>

#include "common/resources.h"
#include "common/serving/address.h"
#include "common/serving/interceptor.h"
#include "common/worker_pool.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::MatchesRegex;

void Put(const fs::path& root, const std::map<std::string, std::string>& files) {
  for (const auto& [name, text] : files) {
    ASSERT_OK(MakeFolder((root / name).parent_path()));
    ASSERT_OK(WriteFile(root / name, text, /*sync=*/false));
  }
}

TEST(Resources, FollowTheTightestCgroupAboveTheProcess) {
  const ScratchFolder root;
  const int cores = AvailableCores(root.path());
  const int64_t memory = AvailableMemory(root.path());
  Put(root.path(), {{"proc/self/cgroup", "0::/pods/one\n"},
                    {"sys/fs/cgroup/pods/one/cpu.max", "max 100000\n"},
                    {"sys/fs/cgroup/pods/one/memory.max", "max\n"},
                    {"sys/fs/cgroup/pods/two/memory.max", "1\n"}});
  EXPECT_EQ(AvailableCores(root.path()), cores);
  EXPECT_EQ(AvailableMemory(root.path()), memory);
  Put(root.path(), {{"sys/fs/cgroup/pods/one/cpu.max", "150000 100000\n"}});
  EXPECT_EQ(AvailableCores(root.path()), std::min(cores, 2));
  Put(root.path(), {{"sys/fs/cgroup/pods/cpu.max", "25000 100000\n"},
                    {"sys/fs/cgroup/pods/memory.max", "1000000\n"}});
  EXPECT_EQ(AvailableCores(root.path()), 1);
  EXPECT_EQ(AvailableMemory(root.path()), 1'000'000);
}

TEST(Resources, FollowAContainersCgroupV1) {
  const ScratchFolder root;
  const int cores = AvailableCores(root.path());
  Put(root.path(), {{"proc/self/cgroup", "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n"},
                    {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                    {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
                    {"sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n"}});
  EXPECT_EQ(AvailableCores(root.path()), cores);
  EXPECT_EQ(AvailableMemory(root.path()), 2'000'000);
  Put(root.path(), {{"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n"}});
  EXPECT_EQ(AvailableCores(root.path()), 1);
}

TEST(Addresses, OnlyLoopbackCountsAsLoopback) {
  for (const char* text : {"127.0.0.1:1", "127.9.9.9:0", "[::1]:80", "LocalHost:65535"}) {
    ASSERT_OK_AND_ASSIGN(const Address address, Address::Parse(text));
    EXPECT_TRUE(address.IsLoopback()) << text;
    EXPECT_EQ(address.ToString(), text);
  }
  for (const char* text : {"0.0.0.0:1", "[::]:1", "128.0.0.1:1", "127.0.0.1.test:1", "0:1",
                           "localhost.test:1", "dns:///0.0.0.0:1", "[]:1"}) {
    ASSERT_OK_AND_ASSIGN(const Address address, Address::Parse(text));
    EXPECT_FALSE(address.IsLoopback()) << text;
  }
  for (const char* text : {"", "80", ":80", "host", "host:", "host:65536", "https://host:1"}) {
    EXPECT_THAT(Address::Parse(text), IsInvalid("not HOST:PORT")) << text;
  }
}

TEST(Traces, ContinueOnlyAValidHeader) {
  const std::string id(32, 'a');
  const std::string span(16, 'b');
  EXPECT_THAT(Trace::Continuing("00-" + id + "-" + span + "-01").Header(),
              MatchesRegex("00-" + id + "-[0-9a-f]{16}-01"));
  EXPECT_EQ(Trace::Continuing("01-" + id + "-" + span + "-00-more").parent, span);
  const std::string ids = id + "-" + span;
  for (const std::string& header :
       {std::string(), "ff-" + ids + "-01", "00-" + ids, "00-" + ids + "-01-more",
        "00-" + ids + "-\"\n", "00-" + std::string(32, '0') + "-" + span + "-01",
        "00-" + std::string(32, 'A') + "-" + span + "-01"}) {
    const Trace trace = Trace::Continuing(header);
    EXPECT_EQ(trace.parent, "") << header;
    EXPECT_NE(trace.id, Trace::Continuing(header).id);
    EXPECT_THAT(trace.Header(), MatchesRegex("00-[0-9a-f]{32}-[0-9a-f]{16}-00"));
  }
}

TEST(Keys, AreReadAsPeopleSaveThem) {
  const ScratchFolder folder;
  ApiKeys keys(folder / "keys");
  EXPECT_FALSE(keys.Load().ok());
  ASSERT_OK(WriteFile(folder / "keys",
                      "\xEF\xBB\xBF#a-comment-of-some-length\r\n\r\n  first-key#of-some-length \r"
                      "second-key-of-some-length  # The phone's."));
  ASSERT_OK(keys.Load());
  ASSERT_OK(keys.Admit("first-key#of-some-length"));
  ASSERT_OK(keys.Admit("second-key-of-some-length"));
  EXPECT_FALSE(keys.Admit("#a-comment-of-some-length").ok());
  fs::remove(folder / "keys");
  EXPECT_FALSE(keys.Load().ok());
  ASSERT_OK(keys.Admit("second-key-of-some-length"));
  ASSERT_OK(WriteFile(folder / "keys", "\nphone second-key-of-some-length\n"));
  EXPECT_THAT(keys.Load(), IsInvalid("line 2"));
  EXPECT_FALSE(keys.Admit("second-key-of-some-length").ok());
}

TEST(Interceptors, NeverAdmitMoreThanTheLimitsAndGiveAllBack) {
  Budget calls = Budget::OfCalls(3);
  Budget memory = Budget::OfMemory(8000);
  const Admission admission = {.keys = nullptr, .calls = calls, .memory = memory};
  const Interceptor interceptor("Test", &admission);
  const Caller caller = {.address = "", .header = [](std::string_view) { return ""; }};
  std::atomic<int> running = 0;
  std::atomic<int> admitted = 0;
  WorkerPool(8).ParallelFor(2000, [&](int i) {
    Call call;
    const absl::Status status = interceptor.Run(caller, call, [&](Traffic& traffic) {
      EXPECT_LE(++running, 3);
      const absl::Status received = traffic.Receive(i);
      std::this_thread::yield();
      EXPECT_LE(memory.used(), 8000);
      --running;
      if (received.ok() && ++admitted % 2 == 0) throw std::runtime_error("a library's fault");
      return received;
    });
    EXPECT_TRUE(status.ok() || absl::IsResourceExhausted(status) || absl::IsInternal(status));
  });
  EXPECT_GT(admitted, 2);
  EXPECT_EQ(calls.used(), 0);
  EXPECT_EQ(memory.used(), 0);
}

}  // namespace
}  // namespace tagbank
