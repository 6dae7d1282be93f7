// Work on many images in parallel, with bounded memory and a result that no thread count changes.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_EACH_IMAGE_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_EACH_IMAGE_H_

#include <algorithm>
#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/types/span.h"
#include "common/status.h"
#include "common/worker_pool.h"
#include "services/training/examples/reporter.h"

namespace tagbank {

// The indices of `count` images.
inline std::vector<int> Indices(size_t count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// Calls work(image), which returns a StatusOr, on the pool, and then use(image, value) on this
// thread, in order. An image that fails with INVALID_ARGUMENT is named and left out; any other
// failure ends the job.
template <typename Work, typename Use>
absl::Status ForEachImage(const std::string& title, absl::Span<const int> images, WorkerPool& pool,
                          Reporter& reporter, const Work& work, const Use& use) {
  reporter.Begin(title, "images", std::ssize(images));
  const size_t batch = std::max(16, 4 * pool.size());
  for (; !images.empty(); images.remove_prefix(std::min(batch, images.size()))) {
    std::vector<std::invoke_result_t<Work, int>> results(std::min(batch, images.size()));
    pool.ParallelFor(static_cast<int>(results.size()), [&](int i) {
      results[i] = work(images[i]);
      reporter.Advance();
    });
    for (size_t i = 0; i < results.size(); ++i) {
      if (absl::IsInvalidArgument(results[i].status())) {
        reporter.Note(absl::StrCat("left out: ", results[i].status().message()));
        continue;
      }
      RETURN_IF_ERROR(results[i].status());
      use(images[i], *results[i]);
    }
  }
  return absl::OkStatus();
}

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_EACH_IMAGE_H_
