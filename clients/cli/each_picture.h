// Works on many pictures at once, and hands over the results in order.
#ifndef TAGBANK_CLIENTS_CLI_EACH_PICTURE_H_
#define TAGBANK_CLIENTS_CLI_EACH_PICTURE_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "clients/cli/progress.h"
#include "clients/cli/shard.h"
#include "common/status.h"
#include "common/worker_pool.h"
#include "services/training/walk/picture_walk.h"

namespace tagbank {

struct PictureTally {
  // Fails if any picture did; with `skip_broken`, any that is not broken.
  absl::Status Verdict(bool skip_broken) const;

  int64_t images = 0;
  int64_t failed = 0;
  // Those of the failed that are themselves at fault, and so would fail again.
  int64_t broken = 0;
  // Not among `images`.
  int64_t done_before = 0;
};

struct PictureChoice {
  Shard shard{};
  // Optional, and thread-safe.
  std::function<bool(const fs::path&)> is_done{};
};

// A PictureWalk that yields only the shard's pictures that are not done. Both arguments must
// outlive it.
class ChosenPictures {
 public:
  ChosenPictures(const std::vector<std::string>& paths, const PictureChoice& choice)
      : paths_(paths), choice_(choice) {}

  std::optional<WalkEntry> Next();
  int64_t done_before() const { return done_before_; }

 private:
  bool IsInShard(const WalkEntry& entry) const;

  const std::vector<std::string>& paths_;
  const PictureChoice& choice_;
  size_t next_path_ = 0;
  fs::path root_;
  std::optional<PictureWalk> walk_;
  int64_t done_before_ = 0;
};

// Tells `progress` its total from a walk of its own, so that the work need not wait for the count.
std::jthread CountPictures(const std::vector<std::string>& paths, const PictureChoice& choice,
                           Progress& progress);

// Walks `paths`, and calls `work(path)`, which returns a StatusOr, on `threads` pictures at a time.
// Calls `take(path, result)` on this thread, in the walk's order; it may print, and it ends the run
// by returning a failure. Memory does not grow with the number of pictures.
template <typename Work, typename Take>
absl::StatusOr<PictureTally> ForEachPicture(const std::vector<std::string>& paths, int threads,
                                            const std::string& title, const Work& work,
                                            const Take& take, const PictureChoice& choice = {}) {
  using Result = decltype(work(fs::path()));
  // Enough that the other threads go on while one is held up by a slow picture.
  const size_t max_pending = size_t{16} * threads;

  Progress progress(title, "images", Progress::InLogs::kNothing);
  const std::jthread counter = CountPictures(paths, choice, progress);
  std::atomic<bool> ended = false;
  WorkerPool pool(threads);
  const absl::Cleanup drop_queued_work = [&] { ended = true; };

  ChosenPictures walk(paths, choice);
  std::deque<std::pair<fs::path, std::future<Result>>> pending;
  PictureTally tally;
  while (true) {
    while (pending.size() < max_pending) {
      const std::optional<WalkEntry> entry = walk.Next();
      if (!entry) break;
      pending.emplace_back(entry->path, pool.Submit([&work, &ended, entry]() -> Result {
        if (ended) return absl::CancelledError();
        RETURN_IF_ERROR(entry->status);
        return work(entry->path);
      }));
    }
    tally.done_before = walk.done_before();
    if (pending.empty()) return tally;
    const Result result = pending.front().second.get();
    RETURN_IF_ERROR(progress.Aside([&] { return take(pending.front().first, result); }));
    pending.pop_front();
    progress.Advance();
    ++tally.images;
    if (!result.ok()) ++tally.failed;
    if (absl::IsInvalidArgument(result.status())) ++tally.broken;
  }
}

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_EACH_PICTURE_H_
