// Reading files, and writing them whole or not at all.
#ifndef TAGBANK_COMMON_FILES_H_
#define TAGBANK_COMMON_FILES_H_

#include <cstddef>
#include <filesystem>
#include <limits>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace tagbank {

namespace fs = std::filesystem;

// The file's bytes. One of over `max_bytes` is refused unread.
absl::StatusOr<std::string> ReadFile(const fs::path& path,
                                     size_t max_bytes = std::numeric_limits<size_t>::max());

// Replaces `path` in one step. With `sync`, the bytes are on disk before the name is.
absl::Status WriteFile(const fs::path& path, std::string_view bytes, bool sync = true);

// Has `fill` write into a new, hidden folder, and then swaps that in for `path` in one step.
absl::Status WriteFolder(const fs::path& path,
                         absl::FunctionRef<absl::Status(const fs::path&)> fill);

// Creates a folder and its parents.
absl::Status MakeFolder(const fs::path& path);

// The name of the file or folder itself, also if the path ends in "/" or ".".
std::string LastName(const fs::path& path);

// Where downloads and built models live: $TAGBANK_HOME, or else $XDG_CACHE_HOME/tagbank, or else
// ~/.cache/tagbank.
fs::path HomeFolder();

// A read-only view of a file, paged in on demand.
class MappedFile {
 public:
  static absl::StatusOr<std::unique_ptr<MappedFile>> Open(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

  // Drops the pages read so far from this process's memory. They come back when read again.
  void Release() const;

 private:
  explicit MappedFile(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes_;
};

// Holds an exclusive lock, shared with other processes, until it is destroyed or the process ends.
class FileLock {
 public:
  // Waits for the lock. Creates `path` if need be.
  static absl::StatusOr<std::unique_ptr<FileLock>> Acquire(const fs::path& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  explicit FileLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_FILES_H_
