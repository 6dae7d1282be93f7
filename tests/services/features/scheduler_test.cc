#include "services/features/scheduler.h"

#include <atomic>
#include <future>
#include <list>
#include <random>
#include <stdexcept>
#include <thread>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

constexpr int64_t kBudget = 800;
constexpr int kNoLimit = 1000;

auto IsRefused(const std::string& text) {
  return FailsWith(absl::StatusCode::kResourceExhausted, text);
}

absl::Status Nothing() { return absl::OkStatus(); }

absl::Status MustNotRun() {
  ADD_FAILURE() << "the work ran";
  return absl::OkStatus();
}

void AwaitDepth(const std::string& lane, int depth) {
  while (Gauges("tagbank_queue_depth", "").Add({{"lane", lane}}).Value() != depth) {
    absl::SleepFor(absl::Milliseconds(1));
  }
}

// A job, on a thread of its own, that runs until it is told to finish.
class Held {
 public:
  Held(Scheduler& scheduler, const Demand& demand, const Call& call = {})
      : result_(std::async(std::launch::async, [=, this, &scheduler] {
          return scheduler.Run(call, demand, [this] {
            started_.Notify();
            released_.WaitForNotification();
            return absl::OkStatus();
          });
        })) {}
  ~Held() {
    if (!result_.valid()) return;
    EXPECT_EQ(Finish(), absl::OkStatus());
  }

  bool started() const { return started_.HasBeenNotified(); }
  void AwaitStart() const { started_.WaitForNotification(); }
  void Release() {
    if (!released_.HasBeenNotified()) released_.Notify();
  }
  absl::Status Finish() {
    Release();
    return result_.get();
  }

 private:
  absl::Notification started_;
  absl::Notification released_;
  std::future<absl::Status> result_;
};

class SchedulerTest : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(memory_.used(), 0); }

  Budget memory_ = Budget::OfMemory(kBudget);
};

TEST_F(SchedulerTest, RefusesPastTheQueueOfOneLaneOnly) {
  Scheduler scheduler(memory_, 1, 1);
  Held running(scheduler, {});
  running.AwaitStart();
  const Held waiting(scheduler, {});
  AwaitDepth("small", 1);
  EXPECT_THAT(scheduler.Run({}, {}, MustNotRun), IsRefused("--queue"));
  EXPECT_EQ(scheduler.Run({}, {.slow = true}, Nothing), absl::OkStatus());
  running.Release();
}

TEST_F(SchedulerTest, SmallWorkPassesLargeWorkOnOneThread) {
  Scheduler scheduler(memory_, 1, kNoLimit);
  Held running(scheduler, {.bytes = 700});
  running.AwaitStart();
  const Held waiting(scheduler, {.slow = true});
  AwaitDepth("large", 1);
  EXPECT_EQ(scheduler.Run({}, {.bytes = 100}, Nothing), absl::OkStatus());
  EXPECT_FALSE(waiting.started());
  running.Release();
}

TEST_F(SchedulerTest, LargeWorkAloneUsesEveryThreadThatMemoryAllows) {
  for (const auto& [bytes, at_once] : {std::pair(150, 3), std::pair(300, 2)}) {
    Scheduler scheduler(memory_, 3, kNoLimit);
    std::list<Held> jobs;
    for (int i = 0; i < at_once; ++i) {
      jobs.emplace_back(scheduler, Demand{.bytes = bytes}).AwaitStart();
    }
    jobs.emplace_back(scheduler, Demand{.bytes = bytes});
    AwaitDepth("large", 1);
    EXPECT_EQ(memory_.used(), at_once * bytes);
    jobs.front().Release();
    jobs.back().AwaitStart();
  }
}

TEST_F(SchedulerTest, DropsWaitingWorkWhoseCallerHasGone) {
  Scheduler scheduler(memory_, 1, kNoLimit);
  const Held running(scheduler, {});
  running.AwaitStart();
  const Call gone{.cancelled = [] { return true; }};
  EXPECT_TRUE(absl::IsCancelled(scheduler.Run(gone, {}, MustNotRun)));
  EXPECT_TRUE(absl::IsCancelled(scheduler.Run(gone, {.slow = true}, MustNotRun)));
}

TEST_F(SchedulerTest, RefusesWhatItsPaceSaysWouldBeLate) {
  Scheduler scheduler(memory_, 1, kNoLimit);
  const auto nap = [] {
    absl::SleepFor(absl::Milliseconds(50));
    return absl::OkStatus();
  };
  for (int i = 0; i < 3; ++i) ASSERT_OK(scheduler.Run({}, {.kind = "nap"}, nap));
  const auto within = [](int ms) { return Call{.deadline = absl::Now() + absl::Milliseconds(ms)}; };
  EXPECT_THAT(scheduler.Run(within(45), {.kind = "nap"}, MustNotRun), IsRefused("deadline"));
  EXPECT_EQ(scheduler.Run(within(60'000), {.kind = "nap"}, nap), absl::OkStatus());

  // Quick work is late too behind enough slow work.
  std::list<Held> ahead;
  for (int i = 0; i < 21; ++i) ahead.emplace_back(scheduler, Demand{.kind = "nap"});
  AwaitDepth("small", 20);
  EXPECT_THAT(scheduler.Run(within(1000), {}, MustNotRun), IsRefused("deadline"));
  for (Held& job : ahead) job.Release();
}

TEST_F(SchedulerTest, TellsMemoryThatIsBusyFromMemoryThatIsTooSmall) {
  Scheduler scheduler(memory_, 1, kNoLimit);
  EXPECT_THAT(scheduler.Run({}, {.bytes = 600, .call_bytes = 101}, MustNotRun),
              IsRefused("takes a --memory-budget of"));
  const auto other_calls = memory_.Take(200);
  EXPECT_THAT(scheduler.Run({}, {.bytes = 600}, MustNotRun), IsRefused("busy"));
  EXPECT_EQ(scheduler.Run({}, {.bytes = 500}, Nothing), absl::OkStatus());
}

TEST_F(SchedulerTest, WaitingWorkGathersMemoryAheadOfNewCalls) {
  Scheduler scheduler(memory_, 1, kNoLimit);
  Held first(scheduler, {.bytes = 200});
  first.AwaitStart();
  const Held hungry(scheduler, {.bytes = 700});
  AwaitDepth("large", 1);
  auto late_call = memory_.Take(300);
  ASSERT_OK(first.Finish());
  EXPECT_FALSE(memory_.Take(1).has_value());
  late_call.reset();
  hungry.AwaitStart();
}

TEST_F(SchedulerTest, AnExceptionFailsOneJob) {
  Scheduler scheduler(memory_, 1, 1);
  const auto throws = []() -> absl::Status { throw std::runtime_error("no luck"); };
  EXPECT_THAT(scheduler.Run({}, {.bytes = 10}, throws),
              FailsWith(absl::StatusCode::kInternal, "no luck"));
  EXPECT_EQ(scheduler.Run({}, {}, Nothing), absl::OkStatus());
}

// It would hang if waiting calls could hold the memory that running needs.
TEST_F(SchedulerTest, RandomWorkEndsWithinItsLimits) {
  constexpr int kThreads = 3;
  for (const bool calls_hold_memory : {false, true}) {
    Scheduler scheduler(memory_, kThreads, kNoLimit);
    std::atomic<int64_t> in_use = 0;
    std::atomic<int> running = 0;
    std::atomic<int> done = 0;
    const auto make_calls = [&](int seed) {
      std::mt19937 random(seed);
      for (int i = 0; i < 100; ++i) {
        const auto below = [&](int end) { return static_cast<int64_t>(random() % end); };
        const Demand demand{.slow = below(8) == 0,
                            .bytes = below(below(4) == 0 ? 600 : 100),
                            .call_bytes = calls_hold_memory ? below(100) : 0};
        const auto share = memory_.Take(demand.call_bytes);
        if (!share) continue;
        const absl::Status status = scheduler.Run({}, demand, [&] {
          EXPECT_LE(in_use += demand.bytes + demand.call_bytes, kBudget);
          EXPECT_LE(++running, kThreads + 1);
          absl::SleepFor(absl::Microseconds(100));
          --running;
          in_use -= demand.bytes + demand.call_bytes;
          return absl::OkStatus();
        });
        done += status.ok() ? 1 : 0;
      }
    };
    std::vector<std::jthread> callers(12);
    for (int i = 0; i < std::ssize(callers); ++i) callers[i] = std::jthread(make_calls, i);
    callers.clear();
    EXPECT_GE(done, calls_hold_memory ? 1 : 1200);
  }
}

TEST(Pace, IgnoresOneStallAndForgetsOldTimes) {
  Pace pace;
  const absl::Time now = absl::UnixEpoch();
  pace.Record("a", absl::Seconds(5), now);
  pace.Record("a", absl::Seconds(1), now);
  EXPECT_EQ(pace.Expected("a", now), std::nullopt);
  pace.Record("a", absl::Seconds(2), now);
  EXPECT_EQ(pace.Expected("a", now), absl::Seconds(2));
  EXPECT_EQ(pace.Expected("b", now), std::nullopt);
  EXPECT_EQ(pace.Expected("a", now + absl::Minutes(1)), std::nullopt);
}

}  // namespace
}  // namespace tagbank
