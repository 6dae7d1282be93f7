#include "clients/cli/each_picture.h"

#include "clients/cli/terminal.h"
#include "services/features/image/format.h"

namespace tagbank {

absl::Status PictureTally::Verdict(bool skip_broken) const {
  if (failed == (skip_broken ? broken : 0)) return absl::OkStatus();
  return Invalid(failed, " of ", Counted(images, "image"), " failed");
}

std::optional<WalkEntry> ChosenPictures::Next() {
  while (true) {
    std::optional<WalkEntry> entry = walk_ ? walk_->Next() : std::nullopt;
    if (!entry) {
      if (next_path_ == paths_.size()) return std::nullopt;
      root_ = paths_[next_path_++];
      walk_.emplace(std::vector<std::string>{root_});
    } else if (IsInShard(*entry)) {
      if (!choice_.is_done || !choice_.is_done(entry->path)) return entry;
      ++done_before_;
    }
  }
}

bool ChosenPictures::IsInShard(const WalkEntry& entry) const {
  if (choice_.shard.count == 1) return true;
  // What could not be looked into may hold pictures of any shard.
  if (!entry.status.ok() && !HasPictureExtension(entry.path)) return true;
  const bool named = entry.path == root_;
  return choice_.shard.Holds(
      (named ? entry.path.filename() : entry.path.lexically_relative(root_)).native());
}

std::jthread CountPictures(const std::vector<std::string>& paths, const PictureChoice& choice,
                           Progress& progress) {
  if (!progress.on_terminal()) return {};
  return std::jthread([&paths, &choice, &progress](const std::stop_token& stop) {
    int64_t count = 0;
    for (ChosenPictures walk(paths, choice); !stop.stop_requested() && walk.Next();) ++count;
    progress.SetTotal(count);
  });
}

}  // namespace tagbank
