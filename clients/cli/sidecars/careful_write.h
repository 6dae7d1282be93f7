// Writing a file that is the user's, and that other programs write too.
#ifndef TAGBANK_CLIENTS_CLI_SIDECARS_CAREFUL_WRITE_H_
#define TAGBANK_CLIENTS_CLI_SIDECARS_CAREFUL_WRITE_H_

#include <sys/stat.h>

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "common/files.h"

namespace tagbank {

// Make it before reading the file.
class CarefulWrite {
 public:
  explicit CarefulWrite(const fs::path& path);

  bool existed() const { return before_.has_value(); }

  // Replaces the file, or the one that it links to, in one step. Its permissions stay, and its
  // owner and extended attributes as far as we may set them. A new file is as private as `like`.
  // Fails if the file is read-only, or has changed meanwhile; RESOURCE_EXHAUSTED for want of room.
  absl::Status Commit(std::string_view bytes, const fs::path& like) const;

 private:
  absl::Status Fill(int file, std::string_view bytes) const;

  fs::path target_;
  std::optional<struct stat> before_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_SIDECARS_CAREFUL_WRITE_H_
