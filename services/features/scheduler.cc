#include "services/features/scheduler.h"

#include <algorithm>
#include <exception>
#include <optional>
#include <vector>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "common/status.h"

namespace tagbank {
namespace {

// How often a waiting job looks for its caller, and for memory that other calls have given back.
constexpr absl::Duration kPoll = absl::Milliseconds(100);

// Without it a full queue would end just at the deadline, and half of its work would be late.
constexpr double kWaitMargin = 1.5;

int64_t MiB(int64_t bytes) { return (bytes + (1 << 20) - 1) >> 20; }

absl::Status Ended() { return absl::CancelledError("the call was cancelled"); }

absl::Status TooLate() {
  return Refuse(Refusal::kDeadline,
                "at the server's present pace the call would miss its deadline");
}

absl::Status Guarded(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace

// It lives on its caller's stack.
struct Scheduler::Job {
  const Call& call;
  const Demand& demand;
  absl::FunctionRef<absl::Status()> work;
  Lane& lane;

  Stopwatch since_arrival{};
  std::optional<absl::Duration> expected{};
  std::optional<absl::Time> start{};
  std::vector<Budget::Share> shares{};
  int64_t taken = 0;  // The sum of the shares.
  absl::Status result{};
  absl::Notification done{};
};

Scheduler::Lane::Lane(const std::string& name)
    : depth(Gauges("tagbank_queue_depth", "Images and texts waiting for a worker.")
                .Add({{"lane", name}})),
      wait_seconds(Histograms("tagbank_queue_wait_seconds", "Time spent waiting for a worker.")
                       .Add({{"lane", name}}, SecondsBuckets())) {}

Scheduler::Scheduler(Budget& memory, int threads, int queue)
    : memory_(memory),
      small_reserve_(memory.limit() / 8),
      threads_(threads),
      queue_(queue),
      busy_seconds_(
          Counters("tagbank_worker_busy_seconds_total", "Time at work, over all workers.").Add({})),
      pool_(threads + 1) {
  Gauges("tagbank_workers", "Threads that work on images and texts.").Add({}).Set(threads);
}

absl::Status Scheduler::Run(const Call& call, const Demand& demand,
                            absl::FunctionRef<absl::Status()> work) {
  const bool is_large = demand.slow || demand.bytes > small_reserve_;
  Job job{.call = call, .demand = demand, .work = work, .lane = is_large ? large_ : small_};
  {
    const absl::MutexLock lock(mutex_);
    RETURN_IF_ERROR(Admit(job));
  }
  while (!job.done.WaitForNotificationWithTimeout(kPoll)) {
    const bool ended = call.cancelled();
    const absl::MutexLock lock(mutex_);
    if (ended && !job.start) {
      Remove(job);
      return Ended();
    }
    StartJobs();
  }
  return job.result;
}

absl::Status Scheduler::Admit(Job& job) {
  RETURN_IF_ERROR(CheckMemory(job));
  const absl::Time now = absl::Now();
  job.expected = pace_.Expected(job.demand.kind, now);
  if (job.call.deadline != absl::InfiniteFuture()) {
    const absl::Duration own = job.expected.value_or(absl::ZeroDuration());
    if (now + kWaitMargin * ExpectedWait(job.lane) + own > job.call.deadline) return TooLate();
  }
  job.lane.waiting.push_back(&job);
  StartJobs();
  if (job.start || std::ssize(job.lane.waiting) <= queue_) return absl::OkStatus();
  Remove(job);
  return Refuse(Refusal::kQueue,
                absl::StrCat("the server is busy: its queue of ", queue_, " is full (--queue)"));
}

absl::Status Scheduler::CheckMemory(const Job& job) const {
  const bool is_large = &job.lane == &large_;
  const int64_t alone = job.demand.bytes + job.demand.call_bytes;
  if (is_large && alone > memory_.limit() - small_reserve_) {
    return Refuse(Refusal::kSize,
                  absl::StrCat("the image needs ", MiB(alone), " MiB of memory, which takes a ",
                               "--memory-budget of ", MiB(alone + alone / 7 + 1),
                               " MiB, and it is ", MiB(memory_.limit())));
  }
  const auto hungriest = [](const Lane& lane) {
    int64_t most = 0;
    for (const Job* other : lane.waiting) most = std::max(most, other->demand.bytes);
    for (const Job* other : lane.running) most = std::max(most, other->demand.bytes);
    return most;
  };
  const int64_t calls = memory_.used() - lent_;
  const int64_t own_lane = std::max(job.demand.bytes, hungriest(job.lane));
  const int64_t other_lane = is_large ? small_reserve_ : hungriest(large_);
  if (calls + own_lane + other_lane <= memory_.limit()) return absl::OkStatus();
  return Refuse(Refusal::kMemory,
                "the server is busy: the calls in flight fill its memory (--memory-budget)");
}

absl::Duration Scheduler::ExpectedWait(const Lane& lane) const {
  const bool has_thread = lane.running.empty() || running() < threads_;
  if (has_thread && lane.waiting.empty()) return absl::ZeroDuration();
  const absl::Time now = absl::Now();
  absl::Duration ahead;
  for (const Job* job : lane.waiting) ahead += job->expected.value_or(lane.last_time);
  for (const Job* job : lane.running) {
    const absl::Time end = job->start.value_or(now) + job->expected.value_or(lane.last_time);
    ahead += std::max(end - now, absl::ZeroDuration());
  }
  return ahead / std::max<int64_t>(1, std::ssize(lane.running));
}

void Scheduler::StartJobs() {
  for (bool started = true; started;) {
    started = large_.running.size() < small_.running.size()
                  ? StartNext(large_) || StartNext(small_)
                  : StartNext(small_) || StartNext(large_);
  }
  for (Lane* lane : {&small_, &large_}) lane->depth.Set(static_cast<double>(lane->waiting.size()));
}

bool Scheduler::StartNext(Lane& lane) {
  if (lane.waiting.empty()) return false;
  Job& job = *lane.waiting.front();
  int64_t amount = job.demand.bytes - job.taken;
  int64_t spare = 0;
  if (lane.running.empty()) {
    // It gathers memory as that comes free, or else a stream of new calls could keep it from it.
    amount = std::min(amount, memory_.limit() - memory_.used());
  } else {
    const Lane& other = OtherThan(lane);
    const bool other_lacks_memory = other.running.empty() && !other.waiting.empty();
    if (running() >= threads_ || other_lacks_memory) return false;
    if (&lane == &large_) spare = small_reserve_;
  }
  if (amount > 0) {
    std::optional<Budget::Share> share = memory_.Take(amount, spare);
    if (!share) return false;
    job.shares.push_back(*std::move(share));
    job.taken += amount;
    lent_ += amount;
  }
  if (job.taken < job.demand.bytes) return false;

  CountBusyTime();
  lane.running.splice(lane.running.end(), lane.waiting, lane.waiting.begin());
  lane.wait_seconds.Observe(job.since_arrival.seconds());
  job.start = absl::Now();
  pool_.Submit([this, &job] { Execute(job); });
  return true;
}

void Scheduler::Execute(Job& job) {
  const Stopwatch watch;
  if (job.call.cancelled()) {
    job.result = Ended();
  } else if (absl::Now() + job.expected.value_or(absl::ZeroDuration()) > job.call.deadline) {
    job.result = TooLate();
  } else {
    job.result = Guarded(job.work);
  }
  {
    const absl::MutexLock lock(mutex_);
    if (job.result.ok()) {
      job.lane.last_time = absl::Seconds(watch.seconds());
      pace_.Record(job.demand.kind, job.lane.last_time, absl::Now());
    }
    Remove(job);
  }
  job.done.Notify();
}

void Scheduler::Remove(Job& job) {
  CountBusyTime();
  (job.start ? job.lane.running : job.lane.waiting).remove(&job);
  job.shares.clear();
  lent_ -= job.taken;
  StartJobs();
}

// The extra thread is left out, so that the rate over the number of workers is at most 1.
void Scheduler::CountBusyTime() {
  const auto workers = static_cast<double>(std::min<int64_t>(running(), threads_));
  busy_seconds_.Increment(workers * since_counted_.seconds());
  since_counted_ = {};
}

}  // namespace tagbank
