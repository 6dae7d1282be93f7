#include "common/sha256.h"

#include <array>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"

namespace tagbank {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), &EVP_MD_CTX_free) {
  CHECK(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr));
}

Sha256& Sha256::Add(std::string_view bytes) {
  CHECK(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  return *this;
}

std::string Sha256::Finish() {
  std::array<unsigned char, 32> digest;
  CHECK(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

uint64_t Shortened(std::string_view digest) {
  uint64_t bits = 0;
  CHECK(absl::SimpleHexAtoi(digest.substr(0, 16), &bits));
  return bits;
}

}  // namespace tagbank
