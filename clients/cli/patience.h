// Waits for a busy server, so that load slows a run down and fails none of its pictures.
#ifndef TAGBANK_CLIENTS_CLI_PATIENCE_H_
#define TAGBANK_CLIENTS_CLI_PATIENCE_H_

#include <atomic>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "clients/cli/client.h"

namespace tagbank {

// Thread-safe.
class Patience {
 public:
  // Repeats `call`, which returns a Status or a StatusOr, while the server is busy. Refused threads
  // pause ever longer while the others go on, so the calls in flight settle at what it takes. The
  // result is a refusal only after ten minutes of refusals, or after GiveUp.
  template <typename Call>
  auto Try(const Call& call) {
    const absl::Time start = absl::Now();
    while (true) {
      auto result = call();
      if (!Client::IsBusy(StatusOf(result)) || !Pause(absl::Now() - start)) return result;
    }
  }

  void GiveUp() { given_up_ = true; }

 private:
  template <typename Result>
  static const absl::Status& StatusOf(const Result& result) {
    if constexpr (std::is_same_v<Result, absl::Status>) {
      return result;
    } else {
      return result.status();
    }
  }

  // False if there is to be no other attempt.
  bool Pause(absl::Duration waited);

  std::atomic<bool> given_up_ = false;
  std::atomic<bool> told_ = false;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_PATIENCE_H_
