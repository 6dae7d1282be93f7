#include "clients/cli/patience.h"

#include <algorithm>

#include "absl/random/random.h"
#include "clients/cli/terminal.h"

namespace tagbank {
namespace {

constexpr absl::Duration kLongestWait = absl::Minutes(10);
constexpr absl::Duration kShortestPause = absl::Milliseconds(20);
constexpr absl::Duration kLongestPause = absl::Seconds(2);

}  // namespace

bool Patience::Pause(absl::Duration waited) {
  if (given_up_ || waited > kLongestWait) return false;
  if (waited > kLongestPause && !told_.exchange(true)) Tell("the server is busy; slowing down");
  absl::SleepFor(std::clamp(waited, kShortestPause, kLongestPause) *
                 absl::Uniform(absl::BitGen(), 0.5, 1.0));
  return !given_up_;
}

}  // namespace tagbank
