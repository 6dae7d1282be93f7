#ifndef TAGBANK_COMMON_SHA256_H_
#define TAGBANK_COMMON_SHA256_H_

#include <openssl/evp.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace tagbank {

// SHA-256 of bytes that arrive in parts.
class Sha256 {
 public:
  Sha256();
  Sha256& Add(std::string_view bytes);
  // 64 lower-case hexadecimal digits. Nothing may be added afterwards.
  std::string Finish();

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_;
};

// The first 64 bits of what Finish gave, big-endian.
uint64_t Shortened(std::string_view digest);

inline uint64_t ShortDigest(std::string_view bytes) {
  return Shortened(Sha256().Add(bytes).Finish());
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SHA256_H_
