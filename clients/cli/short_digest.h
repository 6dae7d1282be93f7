#ifndef TAGBANK_CLIENTS_CLI_SHORT_DIGEST_H_
#define TAGBANK_CLIENTS_CLI_SHORT_DIGEST_H_

#include <cstdint>
#include <string_view>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "common/sha256.h"

namespace tagbank {

// The first 64 bits of the SHA-256, big-endian.
inline uint64_t ShortDigest(std::string_view bytes) {
  uint64_t digest = 0;
  CHECK(absl::SimpleHexAtoi(Sha256().Add(bytes).Finish().substr(0, 16), &digest));
  return digest;
}

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_SHORT_DIGEST_H_
