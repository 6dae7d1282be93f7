// What every call passes through, whichever port it came by: it is authenticated, admitted,
// measured and logged.
#ifndef TAGBANK_COMMON_SERVING_INTERCEPTOR_H_
#define TAGBANK_COMMON_SERVING_INTERCEPTOR_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "common/serving/api_keys.h"
#include "common/serving/budget.h"
#include "common/serving/call.h"
#include "common/serving/metrics.h"

namespace tagbank {

// What a port asks of its callers.
struct Admission {
  // Null if they need no key.
  const ApiKeys* keys;
  Budget& calls;
  Budget& memory;
};

struct Caller {
  std::string address;
  // The value of the request's header with this lower-case name; empty if there is none.
  std::function<std::string(std::string_view)> header;
};

// The bytes of one call.
class Traffic {
 public:
  explicit Traffic(Budget* memory) : memory_(memory) {}

  // Holds the memory for this much more of the request until the call ends, or refuses the call.
  absl::Status Receive(int64_t bytes);
  void Send(int64_t bytes) { sent_ += bytes; }

  int64_t received() const { return received_; }
  int64_t sent() const { return sent_; }

 private:
  Budget* memory_;
  std::vector<Budget::Share> held_;
  int64_t received_ = 0;
  int64_t sent_ = 0;
};

// Of one method on one port. Thread-safe.
class Interceptor {
 public:
  // `admission` is null for calls from within the process, which was asked before it made them.
  Interceptor(std::string method, const Admission* admission);

  // Gives `call` its trace, and runs `work` if the caller is admitted. `work` reads the request, so
  // a call that is refused costs no memory. An exception from a library fails this call alone.
  absl::Status Run(const Caller& caller, Call& call,
                   absl::FunctionRef<absl::Status(Traffic&)> work) const;

 private:
  absl::Status Admit(const Caller& caller, absl::FunctionRef<absl::Status()> work) const;
  void Record(const Caller& caller, const Call& call, const Traffic& traffic,
              const absl::Status& status, double seconds) const;

  std::string method_;
  const Admission* admission_;
  std::vector<prometheus::Counter*> calls_by_code_;
  prometheus::Histogram& seconds_;
  prometheus::Counter& received_;
  prometheus::Counter& sent_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_INTERCEPTOR_H_
