// Limits on what a process takes on at once, and the refusal of the rest.
#ifndef TAGBANK_COMMON_SERVING_BUDGET_H_
#define TAGBANK_COMMON_SERVING_BUDGET_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

namespace prometheus {
class Gauge;
}

namespace tagbank {

// A request is held as it is parsed, as it is sent on, and as the next service parses it.
inline constexpr int kCopiesOfRequest = 3;

// kSize is for what would not fit even an idle process.
enum class Refusal : uint8_t { kCalls, kMemory, kQueue, kDeadline, kSize };

// RESOURCE_EXHAUSTED with this message, counted in the metrics.
absl::Status Refuse(Refusal reason, std::string_view message);

// An amount that is lent out in shares. Thread-safe; it never waits.
class Budget {
 public:
  // Goes back to the budget when it is destroyed.
  class Share {
   public:
    Share(Share&& other) noexcept
        : budget_(other.budget_), amount_(std::exchange(other.amount_, 0)) {}
    Share& operator=(Share&& other) noexcept {
      std::swap(budget_, other.budget_);
      std::swap(amount_, other.amount_);
      return *this;
    }
    ~Share();

   private:
    friend Budget;

    Share(Budget& budget, int64_t amount) : budget_(&budget), amount_(amount) {}

    Budget* budget_;
    int64_t amount_;
  };

  // The calls in flight, and the bytes that they hold as requests and as pixels.
  static Budget OfCalls(int limit);
  static Budget OfMemory(int64_t bytes);

  int64_t limit() const { return limit_; }
  int64_t used() const { return used_; }

  // Empty if that would leave less than `spare`.
  std::optional<Share> Take(int64_t amount, int64_t spare = 0);

 private:
  Budget(int64_t limit, prometheus::Gauge& limit_gauge, prometheus::Gauge& used_gauge);

  int64_t limit_;
  std::atomic<int64_t> used_ = 0;
  prometheus::Gauge& used_gauge_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_BUDGET_H_
