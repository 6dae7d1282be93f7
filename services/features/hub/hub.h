// Fetching pinned files from Hugging Face, or from a folder, so that they arrive whole or not at
// all.
#ifndef TAGBANK_SERVICES_FEATURES_HUB_HUB_H_
#define TAGBANK_SERVICES_FEATURES_HUB_HUB_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "common/files.h"

namespace tagbank {

// One file of a model repository, pinned by its contents.
struct HubFile {
  std::string repository;  // Such as "google/siglip-base-patch16-224".
  std::string revision;    // A commit.
  std::string name;        // The path inside the repository.
  std::string sha256;      // In lower-case hexadecimal.
  int64_t size = 0;        // In bytes.
};

// Told the bytes that have arrived, many times a second. May be empty.
using DownloadProgress = std::function<void(int64_t done, int64_t total)>;

// Makes `destination` a verified copy of `file`, creating its folder. Does nothing if a file of the
// right size is there. Otherwise takes it from the user's Hugging Face cache, or else downloads it,
// honouring HF_ENDPOINT, HF_TOKEN and HF_HUB_OFFLINE. An interrupted download resumes on the next
// call. Several processes may call this at once: one downloads, and the others wait for it.
absl::Status Download(const HubFile& file, const fs::path& destination,
                      const DownloadProgress& progress);

// Makes `destination` a copy of `source`, provided that `source` is `file`.
absl::Status CopyVerified(const HubFile& file, const fs::path& source, const fs::path& destination);

// Reads all of `path`. DATA_LOSS if its size or its digest is not that of `file`.
absl::Status Verify(const HubFile& file, const fs::path& path);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_HUB_HUB_H_
