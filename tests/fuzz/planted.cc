// Commits the fault that its argument names. scripts/sanitize.sh requires a report of each, so
// that a clean run cannot come from a sanitizer that is not looking.
#include <atomic>
#include <climits>
#include <iostream>
#include <string_view>
#include <vector>

#include "common/worker_pool.h"

namespace {

// Each task holds a lock, though not the same one.
int Race() {
  int shared = 0;
  std::atomic<int> arrived = 0;
  tagbank::WorkerPool(2).ParallelFor(2, [&](int /*index*/) {
    // Relaxed, since a stronger order would itself put one write after the other.
    arrived.fetch_add(1, std::memory_order_relaxed);
    while (arrived.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
    absl::Mutex own;
    const absl::MutexLock lock(own);
    ++shared;
  });
  return shared;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view fault = argc == 2 ? argv[1] : "";
  const std::vector<int> values(argc);
  if (fault == "heap-buffer-overflow") std::cout << *(values.data() + argc);
  if (fault == "signed integer overflow") std::cout << INT_MAX - 1 + argc;
  if (fault == "data race") std::cout << Race();
}
