#include "clients/cli/append_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "common/raw_file.h"

namespace tagbank {
namespace {

absl::Status Failure(const fs::path& path, std::string_view action = "write", int error = errno) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path.string()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<AppendFile>> AppendFile::Open(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor < 0) return Failure(path);
  return std::unique_ptr<AppendFile>(new AppendFile(path, descriptor));
}

AppendFile::~AppendFile() { close(descriptor_); }

absl::StatusOr<bool> AppendFile::TryLock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return Failure(path_, "lock");
}

absl::Status AppendFile::Append(std::string_view bytes) const {
  return WriteAll(descriptor_, bytes) ? absl::OkStatus() : Failure(path_);
}

absl::Status AppendFile::Truncate(int64_t size) const {
  return ftruncate(descriptor_, size) == 0 ? absl::OkStatus() : Failure(path_);
}

absl::Status AppendFile::Sync() const {
  return fdatasync(descriptor_) == 0 ? absl::OkStatus() : Failure(path_);
}

}  // namespace tagbank
