// Decides which work of the feature service runs, waits or is refused. See docs/overload.md.
#ifndef TAGBANK_SERVICES_FEATURES_SCHEDULER_H_
#define TAGBANK_SERVICES_FEATURES_SCHEDULER_H_

#include <cstdint>
#include <list>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "common/serving/budget.h"
#include "common/serving/call.h"
#include "common/serving/metrics.h"
#include "common/worker_pool.h"
#include "services/features/pace.h"

namespace tagbank {

struct Demand {
  // Work of one kind takes about the same time.
  std::string kind{};
  // Whether it takes so long that quick work should not wait behind it.
  bool slow = false;
  // Memory that is taken from the budget while it runs.
  int64_t bytes = 0;
  // Memory that its call has taken already.
  int64_t call_bytes = 0;
};

// Work waits in two lanes, small and large, each first come first served. A lane with nothing
// running always starts its next job, so one more than `threads` may run, and neither lane waits
// for the other. Further threads go to the lane that has fewer.
//
// Waiting calls hold memory too. So a job is let in only if the budget covers what all calls hold
// and the hungriest job of each lane besides. Whatever is let in can then run.
class Scheduler {
 public:
  // `queue` jobs may wait in each lane.
  Scheduler(Budget& memory, int threads, int queue);

  // Runs `work` on another thread and returns its result. Without running it, returns
  // RESOURCE_EXHAUSTED if there is no room or time for it, and CANCELLED if the call has ended.
  absl::Status Run(const Call& call, const Demand& demand, absl::FunctionRef<absl::Status()> work);

 private:
  struct Job;

  struct Lane {
    explicit Lane(const std::string& name);

    std::list<Job*> waiting;
    std::list<Job*> running;
    absl::Duration last_time;  // Stands in for jobs whose pace is not known.
    prometheus::Gauge& depth;
    prometheus::Histogram& wait_seconds;
  };

  absl::Status Admit(Job& job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CheckMemory(const Job& job) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Duration ExpectedWait(const Lane& lane) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void StartJobs() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool StartNext(Lane& lane) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Execute(Job& job);
  void Remove(Job& job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void CountBusyTime() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Lane& OtherThan(const Lane& lane) const { return &lane == &small_ ? large_ : small_; }
  int64_t running() const { return std::ssize(small_.running) + std::ssize(large_.running); }

  Budget& memory_;
  const int64_t small_reserve_;  // The part of the budget that large jobs leave alone.
  const int threads_;
  const int queue_;
  prometheus::Counter& busy_seconds_;

  absl::Mutex mutex_;  // Guards the members below, but for the pool.
  Lane small_{"small"};
  Lane large_{"large"};
  int64_t lent_ = 0;  // The memory that jobs have taken.
  Pace pace_;
  Stopwatch since_counted_;

  WorkerPool pool_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_SCHEDULER_H_
