#ifndef TAGBANK_COMMON_SERVING_ADDRESS_H_
#define TAGBANK_COMMON_SERVING_ADDRESS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tagbank {

struct Address {
  // From HOST:PORT or [IPV6]:PORT.
  static absl::StatusOr<Address> Parse(std::string_view text);

  std::string ToString() const;

  // Whether only this machine can reach it. Of names, only "localhost" is trusted to be so.
  bool IsLoopback() const;

  // Without brackets.
  std::string host;
  int port = 0;
};

// The failure of a server that could not bind `address`.
absl::Status CannotListen(std::string_view address);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_ADDRESS_H_
