#include "common/serving/budget.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "common/serving/metrics.h"
#include "common/serving/too_large.h"

namespace tagbank {
namespace {

prometheus::Counter& Refusals(Refusal reason) {
  static const std::array counters = [] {
    auto& family = Counters("tagbank_refused_total", "Calls refused for want of room, by limit.");
    const auto of = [&](const char* name) { return &family.Add({{"reason", name}}); };
    return std::array{of("calls"), of("memory"), of("queue"), of("deadline"), of("size")};
  }();
  return *counters.at(static_cast<size_t>(reason));
}

}  // namespace

absl::Status Refuse(Refusal reason, std::string_view message) {
  Refusals(reason).Increment();
  return absl::ResourceExhaustedError(
      absl::StrCat(message, reason == Refusal::kSize ? kNeverFits : ""));
}

Budget::Share::~Share() {
  budget_->used_ -= amount_;
  budget_->used_gauge_.Decrement(static_cast<double>(amount_));
}

Budget Budget::OfCalls(int limit) {
  return {limit, Gauges("tagbank_calls_limit", "The most calls taken at once.").Add({}),
          Gauges("tagbank_calls_in_flight", "Calls being answered.").Add({})};
}

Budget Budget::OfMemory(int64_t bytes) {
  return {bytes, Gauges("tagbank_memory_budget_bytes", "Memory for bytes and pixels.").Add({}),
          Gauges("tagbank_memory_reserved_bytes", "The part of the budget in use.").Add({})};
}

Budget::Budget(int64_t limit, prometheus::Gauge& limit_gauge, prometheus::Gauge& used_gauge)
    : limit_(limit), used_gauge_(used_gauge) {
  limit_gauge.Set(static_cast<double>(limit));
  // A counter that is born at 1 hides its first step from rate().
  Refusals(Refusal::kCalls);
}

std::optional<Budget::Share> Budget::Take(int64_t amount, int64_t spare) {
  int64_t used = used_;
  do {
    if (amount > limit_ - spare - used) return std::nullopt;
  } while (!used_.compare_exchange_weak(used, used + amount));
  used_gauge_.Increment(static_cast<double>(amount));
  return Share(*this, amount);
}

}  // namespace tagbank
