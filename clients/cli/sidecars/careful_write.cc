#include "clients/cli/sidecars/careful_write.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <tuple>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_split.h"
#include "common/raw_file.h"
#include "common/status.h"

namespace tagbank {
namespace {

std::optional<struct stat> Stat(const fs::path& path) {
  struct stat info = {};
  return stat(path.c_str(), &info) == 0 ? std::optional(info) : std::nullopt;
}

auto Version(const std::optional<struct stat>& file) {
  const struct stat none = {};
  const struct stat info = file.value_or(none);
  return std::tuple(info.st_ino, info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
}

// Never INVALID_ARGUMENT, which would pass for a damaged picture.
absl::Status CannotWrite(const fs::path& path, std::string_view cause,
                         absl::StatusCode code = absl::StatusCode::kFailedPrecondition) {
  return {code, absl::StrCat("cannot write ", path.string(), ": ", cause)};
}

absl::Status CannotWrite(const fs::path& path) {
  const int error = errno;
  const std::string cause = std::generic_category().message(error);
  const bool no_room = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return no_room ? CannotWrite(path, cause, absl::StatusCode::kResourceExhausted)
                 : CannotWrite(path, cause);
}

// Access control lists are among them.
void CopyExtendedAttributes(const fs::path& from, int to) {
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  names.resize(std::max<ssize_t>(listxattr(from.c_str(), names.data(), names.size()), 0));
  for (const std::string_view name : absl::StrSplit(names, '\0', absl::SkipEmpty())) {
    // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): each name ends in a null.
    const ssize_t size = getxattr(from.c_str(), name.data(), value.data(), value.size());
    if (size >= 0) fsetxattr(to, name.data(), value.data(), size, 0);
    // NOLINTEND(bugprone-suspicious-stringview-data-usage)
  }
}

}  // namespace

CarefulWrite::CarefulWrite(const fs::path& path) : target_(path), before_(Stat(path)) {
  std::error_code error;
  if (!fs::is_symlink(path, error)) return;
  if (fs::path real = fs::canonical(path, error); !error) target_ = std::move(real);
}

absl::Status CarefulWrite::Commit(std::string_view bytes, const fs::path& like) const {
  if (before_ && ((before_->st_mode & 0222) == 0 || access(target_.c_str(), W_OK) != 0)) {
    return CannotWrite(target_, "it is read-only");
  }
  const std::optional<struct stat> model = before_ ? before_ : Stat(like);
  const mode_t mode = 0600 | (model ? model->st_mode & 0066 : 0);
  const fs::path scratch = ScratchName(target_);
  const int file = open(scratch.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file < 0) return CannotWrite(target_);
  const absl::Cleanup closer = [&] {
    close(file);
    unlink(scratch.c_str());
  };
  RETURN_IF_ERROR(Fill(file, bytes));
  if (Version(Stat(target_)) != Version(before_)) {
    return CannotWrite(target_, "another program has just changed it");
  }
  return rename(scratch.c_str(), target_.c_str()) == 0 ? absl::OkStatus() : CannotWrite(target_);
}

absl::Status CarefulWrite::Fill(int file, std::string_view bytes) const {
  if (!WriteAll(file, bytes)) return CannotWrite(target_);
  if (before_) {
    // Only root can give a file away, and memory cards have neither owners nor permissions.
    if (fchown(file, before_->st_uid, before_->st_gid) != 0) {
      std::ignore = fchown(file, -1, before_->st_gid);
    }
    CopyExtendedAttributes(target_, file);
    fchmod(file, before_->st_mode & 07777);
  }
  return fsync(file) == 0 ? absl::OkStatus() : CannotWrite(target_);
}

}  // namespace tagbank
