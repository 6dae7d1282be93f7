// One HTTP download into a file, carried on from whatever the file already holds.
#ifndef TAGBANK_SERVICES_FEATURES_HUB_TRANSFER_H_
#define TAGBANK_SERVICES_FEATURES_HUB_TRANSFER_H_

#include <chrono>
#include <cstdint>
#include <string>

#include "services/features/hub/hub.h"

namespace tagbank {

struct TransferRequest {
  std::string url;
  std::string token;      // A bearer token, sent only to the host and port of `url`. May be empty.
  std::string ca_file;    // Replaces libcurl's own certificates, if not empty.
  std::string ca_folder;  // More certificates, in OpenSSL's hashed layout. May be empty.
  int64_t size = 0;       // The length of the whole body. No more than this is written.
  std::chrono::seconds patience{30};  // How long to wait for a connection, or for the next byte.
};

// Appends the rest of the body to `path`, or writes it anew if the server ignores ranges.
// UNAVAILABLE means that another try may get further; DATA_LOSS, that the body has another length.
// Messages hold neither the URL nor the token.
absl::Status Transfer(const TransferRequest& request, const fs::path& path,
                      const DownloadProgress& progress);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_HUB_TRANSFER_H_
