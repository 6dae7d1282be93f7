#ifndef TAGBANK_CLIENTS_CLI_APPEND_FILE_H_
#define TAGBANK_CLIENTS_CLI_APPEND_FILE_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/files.h"

namespace tagbank {

// A file that grows at its end, with no buffer.
class AppendFile {
 public:
  // Creates it if need be.
  static absl::StatusOr<std::unique_ptr<AppendFile>> Open(const fs::path& path);
  AppendFile(const AppendFile&) = delete;
  AppendFile& operator=(const AppendFile&) = delete;
  ~AppendFile();

  // Holds a lock until the file is closed. False if another process has it.
  absl::StatusOr<bool> TryLock() const;
  // A failure may leave a part of `bytes` written.
  absl::Status Append(std::string_view bytes) const;
  absl::Status Truncate(int64_t size) const;
  absl::Status Sync() const;

 private:
  AppendFile(fs::path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  fs::path path_;
  int descriptor_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_APPEND_FILE_H_
