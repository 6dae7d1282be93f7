#include "common/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "absl/cleanup/cleanup.h"
#include "common/raw_file.h"
#include "common/status.h"

namespace tagbank {
namespace {

absl::Status Failure(std::string_view action, const fs::path& path, int error = errno) {
  absl::Status status =
      absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path.string()));
  // UNAVAILABLE would invite clients to retry.
  return absl::IsUnavailable(status) ? absl::InternalError(status.message()) : status;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const fs::path& path, size_t max_bytes) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return Failure("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  const auto too_large = [&] {
    return Invalid(path.string(), " is larger than the limit of ", max_bytes >> 20, " MiB");
  };
  struct stat info = {};
  if (fstat(file, &info) != 0) return Failure("read", path);
  if (std::cmp_greater(info.st_size, max_bytes)) return too_large();

  std::string bytes;
  bytes.reserve(info.st_size);
  std::array<char, 1 << 16> block;
  while (const ssize_t count = read(file, block.data(), block.size())) {
    if (count < 0) return Failure("read", path);
    bytes.append(block.data(), count);
    if (bytes.size() > max_bytes) return too_large();  // A pipe has no size up front.
  }
  return bytes;
}

absl::Status WriteFile(const fs::path& path, std::string_view bytes, bool sync) {
  const fs::path scratch = ScratchName(path);
  const int file = open(scratch.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return Failure("write", path);
  const absl::Cleanup closer = [&] {
    close(file);
    unlink(scratch.c_str());
  };
  if (!WriteAll(file, bytes)) return Failure("write", path);
  if (sync && fsync(file) != 0) return Failure("write", path);
  if (rename(scratch.c_str(), path.c_str()) != 0) return Failure("write", path);
  return absl::OkStatus();
}

absl::Status WriteFolder(const fs::path& path,
                         absl::FunctionRef<absl::Status(const fs::path&)> fill) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) return Failure("write", path, error.value());
  if (!target.has_filename()) target = target.parent_path();
  const fs::path scratch = ScratchName(target);
  RETURN_IF_ERROR(MakeFolder(scratch));
  const absl::Cleanup remover = [&] { fs::remove_all(scratch, error); };
  RETURN_IF_ERROR(fill(scratch));

  if (rename(scratch.c_str(), target.c_str()) == 0) return absl::OkStatus();
  if (errno != ENOTEMPTY && errno != EEXIST) return Failure("write", path);
  if (renameat2(AT_FDCWD, scratch.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) {
    return absl::OkStatus();
  }
  // NFS cannot exchange. There the folder is absent for a moment, but never half written.
  const fs::path old = ScratchName(target);
  if (rename(target.c_str(), old.c_str()) != 0) return Failure("replace", path);
  if (rename(scratch.c_str(), target.c_str()) != 0) {
    const absl::Status status = Failure("replace", path);
    fs::rename(old, target, error);
    return status;
  }
  fs::remove_all(old, error);
  return absl::OkStatus();
}

absl::Status MakeFolder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return error ? Failure("create", path, error.value()) : absl::OkStatus();
}

std::string LastName(const fs::path& path) {
  return (fs::absolute(path) / "").lexically_normal().parent_path().filename();
}

fs::path HomeFolder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value == nullptr ? "" : value);
  };
  if (fs::path home = variable("TAGBANK_HOME"); !home.empty()) return home;
  if (const fs::path cache = variable("XDG_CACHE_HOME"); !cache.empty()) return cache / "tagbank";
  return variable("HOME") / ".cache" / "tagbank";
}

absl::StatusOr<std::unique_ptr<MappedFile>> MappedFile::Open(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return Failure("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat info = {};
  if (fstat(file, &info) != 0) return Failure("read", path);
  if (info.st_size == 0) return Invalid(path.string(), " is empty");
  const size_t size = info.st_size;
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (address == MAP_FAILED) return Failure("map", path);
  return std::unique_ptr<MappedFile>(new MappedFile({static_cast<const char*>(address), size}));
}

MappedFile::~MappedFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

void MappedFile::Release() const {
  madvise(const_cast<char*>(bytes_.data()), bytes_.size(), MADV_DONTNEED);
}

absl::StatusOr<std::unique_ptr<FileLock>> FileLock::Acquire(const fs::path& path) {
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return Failure("lock", path);
  std::unique_ptr<FileLock> lock(new FileLock(file));
  if (flock(file, LOCK_EX) != 0) return Failure("lock", path);
  return lock;
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace tagbank
