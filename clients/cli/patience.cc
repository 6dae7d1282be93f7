#include "clients/cli/patience.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/random/random.h"
#include "absl/strings/match.h"
#include "clients/cli/terminal.h"

namespace tagbank {
namespace {

constexpr absl::Duration kLongestWait = absl::Minutes(10);
constexpr absl::Duration kShortestPause = absl::Milliseconds(20);
constexpr absl::Duration kLongestPause = absl::Seconds(2);

// How the server and gRPC say that a call will never fit. The code is the same as for load.
constexpr auto kTooLarge = std::to_array<std::string_view>(
    {"is too large for the server's", "the image needs", "message larger than max"});

}  // namespace

bool IsBusy(const absl::Status& status) {
  return absl::IsResourceExhausted(status) &&
         std::ranges::none_of(kTooLarge, [&](std::string_view words) {
           return absl::StrContains(status.message(), words);
         });
}

bool Patience::Pause(absl::Duration waited) {
  if (given_up_ || waited > kLongestWait) return false;
  if (waited > kLongestPause && !told_.exchange(true)) Tell("the server is busy; slowing down");
  absl::SleepFor(std::clamp(waited, kShortestPause, kLongestPause) *
                 absl::Uniform(absl::BitGen(), 0.5, 1.0));
  return !given_up_;
}

}  // namespace tagbank
