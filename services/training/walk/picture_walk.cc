#include "services/training/walk/picture_walk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <functional>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "common/status.h"
#include "services/features/image/format.h"
#include "services/training/walk/skipped_names.h"

namespace tagbank {
namespace {

absl::Status Unreadable(const fs::path& path, int error = errno) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot read ", path.string()));
}

absl::StatusOr<bool> StartsAsPicture(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return Unreadable(path);
  const absl::Cleanup closer = [file] { close(file); };
  std::array<char, kSniffBytes> head;
  const ssize_t count = read(file, head.data(), head.size());
  if (count < 0) return Unreadable(path);
  return SniffFormat(std::string_view(head.data(), count)).ok();
}

}  // namespace

PictureWalk::PictureWalk(const std::vector<std::string>& paths)
    : open_{{.folder = {}, .names = {paths.rbegin(), paths.rend()}}} {}

std::optional<WalkEntry> PictureWalk::Next() {
  while (!open_.empty()) {
    Listing& listing = open_.back();
    if (listing.names.empty()) {
      open_.pop_back();
      continue;
    }
    const fs::path path = listing.folder / listing.names.back();
    listing.names.pop_back();
    const bool named = open_.size() == 1;
    if (named) entered_.clear();
    if (std::optional<WalkEntry> entry = Visit(path, named)) return entry;
  }
  return std::nullopt;
}

std::optional<WalkEntry> PictureWalk::Visit(const fs::path& path, bool named) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) {
    const int error = errno;
    const bool broken_link = error == ENOENT || error == ELOOP;
    if (broken_link && !named && !HasPictureExtension(path)) return std::nullopt;
    return WalkEntry{path, Unreadable(path, error)};
  }
  if (S_ISDIR(info.st_mode)) {
    if (!entered_.emplace(info.st_dev, info.st_ino).second) return std::nullopt;
    const absl::Status status = Enter(path);
    if (status.ok()) return std::nullopt;
    return WalkEntry{path, status};
  }
  if (named) return WalkEntry{path, absl::OkStatus()};
  if (!S_ISREG(info.st_mode)) return std::nullopt;
  const absl::StatusOr<bool> is_picture = HasPictureExtension(path) ? true : StartsAsPicture(path);
  if (is_picture.ok() && !*is_picture) return std::nullopt;
  return WalkEntry{path, is_picture.status()};
}

absl::Status PictureWalk::Enter(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (!IsSkippedName(name)) names.push_back(std::move(name));
  }
  if (error) return Unreadable(folder, error.value());
  std::ranges::sort(names, std::greater());
  open_.push_back({.folder = folder, .names = std::move(names)});
  return absl::OkStatus();
}

absl::Status RequirePictures(const std::vector<std::string>& paths) {
  if (PictureWalk(paths).Next()) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("found no pictures in ", absl::StrJoin(paths, ", ")));
}

}  // namespace tagbank
