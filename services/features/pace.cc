#include "services/features/pace.h"

#include <algorithm>

namespace tagbank {
namespace {

constexpr size_t kFewestTimes = 3;
constexpr size_t kMostTimes = 9;
constexpr size_t kMostKinds = 4096;
constexpr absl::Duration kMemory = absl::Seconds(10);

}  // namespace

void Pace::Record(const std::string& kind, absl::Duration taken, absl::Time now) {
  if (kinds_.size() >= kMostKinds) kinds_.clear();
  History& history = kinds_[kind];
  if (now - taken > history.expiry) history.times.clear();
  if (history.times.size() == kMostTimes) history.times.erase(history.times.begin());
  history.times.push_back(taken);
  std::vector<absl::Duration> sorted = history.times;
  std::ranges::sort(sorted);
  history.median = sorted[sorted.size() / 2];
  history.expiry = now + kMemory;
}

std::optional<absl::Duration> Pace::Expected(const std::string& kind, absl::Time now) const {
  const auto found = kinds_.find(kind);
  if (found == kinds_.end()) return std::nullopt;
  const History& history = found->second;
  if (history.times.size() < kFewestTimes || now > history.expiry) return std::nullopt;
  return history.median;
}

}  // namespace tagbank
