// `--shard I/N`: one of N parts of a library, which together hold each picture once.
#ifndef TAGBANK_CLIENTS_CLI_SHARD_H_
#define TAGBANK_CLIENTS_CLI_SHARD_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace tagbank {

struct Shard {
  static absl::StatusOr<Shard> Parse(std::string_view text);

  // `name` is a picture's path under the folder that the user named. Nothing else counts, so a
  // picture stays in its shard when the library grows or moves. docs/libraries.md fixes the rule.
  bool Holds(std::string_view name) const;

  uint32_t index = 0;
  uint32_t count = 1;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_SHARD_H_
