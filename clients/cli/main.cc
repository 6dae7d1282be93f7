// The tagbank program. Its exit status is 0 on success, 1 on a failure and 2 for a wrong use.
#include <openssl/crypto.h>

#include <csignal>

#include "absl/log/initialize.h"
#include "clients/cli/flags.h"
#include "clients/cli/terminal.h"

int main(int argc, char** argv) {
  // At exit OpenSSL would free what gRPC's threads, which outlive their channels, may still use.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  absl::InitializeLog();
  // A peer that hangs up must not end the process. Print ends it when stdout's reader does.
  std::signal(SIGPIPE, SIG_IGN);

  const absl::StatusOr<tagbank::Command> command = tagbank::ParseCommandLine(argc, argv);
  const absl::Status status = command.ok() ? (*command)() : command.status();
  if (status.ok()) return 0;
  tagbank::Tell(status.message());
  return command.ok() ? 1 : 2;
}
