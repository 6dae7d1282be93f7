#include "common/serving/interceptor.h"

#include <cmath>
#include <exception>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/serving/log.h"
#include "common/status.h"

namespace tagbank {
namespace {

using Code = absl::StatusCode;

constexpr int kCodes = static_cast<int>(Code::kUnauthenticated) + 1;

std::string KeyOf(const Caller& caller) {
  constexpr std::string_view kScheme = "bearer ";
  for (const std::string_view name : {"x-api-key", "x-goog-api-key"}) {
    if (std::string key = caller.header(name); !key.empty()) return key;
  }
  const std::string header = caller.header("authorization");
  if (!absl::StartsWithIgnoreCase(header, kScheme)) return "";
  return std::string(absl::StripAsciiWhitespace(header.substr(kScheme.size())));
}

LogLevel LevelOf(Code code) {
  switch (code) {
    case Code::kOk:
    case Code::kCancelled:
    case Code::kInvalidArgument:
    case Code::kNotFound:
      return LogLevel::kInfo;
    case Code::kInternal:
    case Code::kUnknown:
    case Code::kFailedPrecondition:
      return LogLevel::kError;
    default:
      return LogLevel::kWarning;
  }
}

}  // namespace

absl::Status Traffic::Receive(int64_t bytes) {
  received_ += bytes;
  if (memory_ == nullptr) return absl::OkStatus();
  // Large requests leave room for small ones.
  const int64_t reserve = memory_->limit() / 8;
  const int64_t spare = kCopiesOfRequest * received_ > reserve / 4 ? reserve : 0;
  if (kCopiesOfRequest * received_ > memory_->limit() - spare) {
    return Refuse(Refusal::kSize,
                  absl::StrCat("a request of ", received_ >> 20,
                               " MiB is too large for the server's --memory-budget of ",
                               memory_->limit() >> 20, " MiB"));
  }
  std::optional<Budget::Share> share = memory_->Take(kCopiesOfRequest * bytes, spare);
  if (!share) return Refuse(Refusal::kMemory, "the server's memory is taken by other calls");
  held_.push_back(*std::move(share));
  return absl::OkStatus();
}

Interceptor::Interceptor(std::string method, const Admission* admission)
    : method_(std::move(method)),
      admission_(admission),
      seconds_(Histograms("tagbank_call_seconds", "The time of calls that succeeded.")
                   .Add({{"method", method_}}, SecondsBuckets())),
      received_(Counters("tagbank_received_bytes_total", "The size of requests.")
                    .Add({{"method", method_}})),
      sent_(
          Counters("tagbank_sent_bytes_total", "The size of answers.").Add({{"method", method_}})) {
  auto& calls = Counters("tagbank_calls_total", "Calls that have ended.");
  for (int code = 0; code < kCodes; ++code) {
    calls_by_code_.push_back(&calls.Add(
        {{"method", method_}, {"code", absl::StatusCodeToString(static_cast<Code>(code))}}));
  }
}

absl::Status Interceptor::Run(const Caller& caller, Call& call,
                              absl::FunctionRef<absl::Status(Traffic&)> work) const {
  const Stopwatch stopwatch;
  call.trace = Trace::Continuing(caller.header(kTraceHeader));
  Traffic traffic(admission_ == nullptr ? nullptr : &admission_->memory);
  absl::Status status;
  try {
    status = Admit(caller, [&] { return work(traffic); });
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  // Work is dropped in the same way for either cause. A hop's deadline is rounded on its way.
  if (absl::IsCancelled(status) && absl::Now() + absl::Milliseconds(10) >= call.deadline) {
    status = absl::DeadlineExceededError("the call's deadline has passed");
  }
  Record(caller, call, traffic, status, stopwatch.seconds());
  return status;
}

absl::Status Interceptor::Admit(const Caller& caller,
                                absl::FunctionRef<absl::Status()> work) const {
  if (admission_ == nullptr) return work();
  if (admission_->keys != nullptr) RETURN_IF_ERROR(admission_->keys->Admit(KeyOf(caller)));
  const std::optional<Budget::Share> turn = admission_->calls.Take(1);
  if (turn) return work();
  return Refuse(Refusal::kCalls, absl::StrCat("the server is busy with ", admission_->calls.limit(),
                                              " calls, which is its --max-calls"));
}

void Interceptor::Record(const Caller& caller, const Call& call, const Traffic& traffic,
                         const absl::Status& status, double seconds) const {
  calls_by_code_[static_cast<size_t>(status.code())]->Increment();
  if (status.ok()) seconds_.Observe(seconds);
  received_.Increment(static_cast<double>(traffic.received()));
  sent_.Increment(static_cast<double>(traffic.sent()));

  const LogLevel level = admission_ == nullptr ? LogLevel::kDebug : LevelOf(status.code());
  if (!IsLogged(level)) return;
  LogFields fields = {{"method", method_},
                      {"code", absl::StatusCodeToString(status.code())},
                      {"microseconds", std::lround(seconds * 1e6)},
                      {"received_bytes", traffic.received()},
                      {"sent_bytes", traffic.sent()},
                      {"peer", caller.address},
                      {"trace_id", call.trace.id},
                      {"span_id", call.trace.span}};
  if (!call.trace.parent.empty()) fields.emplace_back("parent_id", call.trace.parent);
  if (!status.ok()) fields.emplace_back("error", std::string(status.message()));
  Log(level, "call", fields);
}

}  // namespace tagbank
