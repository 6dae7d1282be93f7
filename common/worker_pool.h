#ifndef TAGBANK_COMMON_WORKER_POOL_H_
#define TAGBANK_COMMON_WORKER_POOL_H_

#include <deque>
#include <future>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "common/resources.h"

namespace tagbank {

// The threads that do a process's heavy work, first come first served. Libraries run
// single-threaded on them, so the pool's size is the process's CPU use.
class WorkerPool {
 public:
  explicit WorkerPool(int threads = AvailableCores());
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  // Finishes the queued work first.
  ~WorkerPool();

  int size() const { return static_cast<int>(threads_.size()); }

  // Queues `work`. Work must not wait for other work of the same pool.
  template <typename Work>
  auto Submit(Work work) {
    std::packaged_task<decltype(work())()> task(std::move(work));
    auto result = task.get_future();
    Enqueue(std::move(task));
    return result;
  }

  // Calls work(i) for each i in [0, count) on the pool, and waits for them all.
  void ParallelFor(int count, absl::FunctionRef<void(int)> work);

 private:
  void Enqueue(absl::AnyInvocable<void()> task);
  void Work();

  absl::Mutex mutex_;
  std::deque<absl::AnyInvocable<void()>> queue_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_WORKER_POOL_H_
