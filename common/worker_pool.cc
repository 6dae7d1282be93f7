#include "common/worker_pool.h"

#include <algorithm>
#include <atomic>

namespace tagbank {

WorkerPool::WorkerPool(int threads) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { Work(); });
}

WorkerPool::~WorkerPool() {
  const absl::MutexLock lock(mutex_);
  stopping_ = true;
}

void WorkerPool::ParallelFor(int count, absl::FunctionRef<void(int)> work) {
  std::atomic<int> next = 0;
  std::vector<std::future<void>> shares(std::min(count, size()));
  for (std::future<void>& share : shares) {
    share = Submit([&] {
      for (int i = next++; i < count; i = next++) work(i);
    });
  }
  // All must have ended before any may throw, since they use this frame.
  for (const std::future<void>& share : shares) share.wait();
  for (std::future<void>& share : shares) share.get();
}

void WorkerPool::Enqueue(absl::AnyInvocable<void()> task) {
  const absl::MutexLock lock(mutex_);
  queue_.push_back(std::move(task));
}

void WorkerPool::Work() {
  const auto has_news = [this] { return stopping_ || !queue_.empty(); };
  while (true) {
    absl::AnyInvocable<void()> task;
    {
      const absl::MutexLock lock(mutex_, absl::Condition(&has_news));
      if (queue_.empty()) return;
      task = std::move(queue_.front());
      queue_.pop_front();
    }
    task();
  }
}

}  // namespace tagbank
