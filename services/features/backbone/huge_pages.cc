#include "services/features/backbone/huge_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "absl/base/no_destructor.h"
#include "absl/synchronization/mutex.h"

namespace tagbank {
namespace {

constexpr size_t kAlignment = 4096;
// Matrices share blocks, since most are smaller than a huge page. Untouched pages cost nothing.
constexpr size_t kBlockBytes = 96 << 20;

std::shared_ptr<std::byte> MapBlock(size_t bytes) {
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  madvise(block, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(block), [bytes](std::byte* start) { munmap(start, bytes); }};
}

}  // namespace

std::shared_ptr<std::byte> AllocateInHugePages(size_t bytes) {
  static absl::NoDestructor<absl::Mutex> mutex;
  static absl::NoDestructor<std::weak_ptr<std::byte>> open_block;
  static size_t used = 0;
  const absl::MutexLock lock(*mutex);
  std::shared_ptr<std::byte> block = open_block->lock();
  if (block == nullptr || used + bytes > kBlockBytes) {
    *open_block = block = MapBlock(std::max(bytes, kBlockBytes));
    used = 0;
  }
  std::byte* start = block.get() + used;
  used += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return {block, start};
}

}  // namespace tagbank
