#ifndef TAGBANK_CLIENTS_CLI_SERVE_FLAGS_H_
#define TAGBANK_CLIENTS_CLI_SERVE_FLAGS_H_

#include <CLI/CLI.hpp>

#include "clients/cli/serve.h"

namespace tagbank {

// Ties the flags of `tagbank serve` to its options.
void ServeFlags(CLI::App& command, ServeOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_SERVE_FLAGS_H_
