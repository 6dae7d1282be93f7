// The commands and their flags. CLI11 is slow to compile, so the commands do not include it.
#ifndef TAGBANK_CLIENTS_CLI_FLAGS_H_
#define TAGBANK_CLIENTS_CLI_FLAGS_H_

#include <functional>

#include "absl/status/statusor.h"

namespace tagbank {

using Command = std::function<absl::Status()>;

// The command that the arguments ask for, ready to run; printing the help is a command too.
absl::StatusOr<Command> ParseCommandLine(int argc, const char* const* argv);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_FLAGS_H_
