// For writers that need more control than common/files.h gives.
#ifndef TAGBANK_COMMON_RAW_FILE_H_
#define TAGBANK_COMMON_RAW_FILE_H_

#include <unistd.h>

#include <random>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "common/files.h"

namespace tagbank {

// A hidden name beside `path`, so that a rename to `path` stays on one file system.
inline fs::path ScratchName(const fs::path& path) {
  return path.parent_path() / absl::StrCat(".tagbank-", absl::Hex(std::random_device()()), ".part");
}

// False, with errno set, if it failed. A part of `bytes` may then be written.
inline bool WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_RAW_FILE_H_
