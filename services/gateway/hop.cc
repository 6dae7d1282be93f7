#include "services/gateway/hop.h"

#include <array>
#include <set>
#include <stop_token>
#include <utility>

#include "absl/random/random.h"
#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "common/rpc.h"
#include "common/serving/metrics.h"
#include "common/status.h"

namespace tagbank {
namespace {

// The most that each retry waits. The first is enough to go round a replica that has ended, and all
// together for a channel to connect again.
constexpr std::array kPauses = {absl::Milliseconds(20), absl::Milliseconds(80),
                                absl::Milliseconds(320), absl::Milliseconds(1280)};
// Other calls take turns on the same channel, so each attempt meets a replica as if by chance.
constexpr int kMaxReplicasAsked = 12;
constexpr size_t kMaxReplicasLost = 2;
constexpr std::string_view kEndedReplicas = "tagbank/ended-replicas";

// The peer of a call that reached no replica is its channel's target, such as "dns:///a:1".
bool IsReplica(std::string_view peer) {
  return peer.starts_with("ipv") && !absl::StrContains(peer, ',');
}

// False if the call would not live to see the retry.
bool Pause(const Call& call, absl::Duration most) {
  const absl::Duration pause = most * absl::Uniform(absl::BitGen(), 0.5, 1.0);
  if (call.cancelled() || absl::Now() + pause >= call.deadline) return false;
  absl::SleepFor(pause);
  return !call.cancelled();
}

}  // namespace

Hop::Hop(std::string backend)
    : backend_(std::move(backend)),
      seconds_(Histograms("tagbank_hop_seconds", "Successful calls to backends, with retries.")
                   .Add({{"backend", backend_}}, SecondsBuckets())),
      retries_(Counters("tagbank_hop_retries_total", "Calls to backends that were sent again.")
                   .Add({{"backend", backend_}})) {}

absl::Status Hop::Send(const Call& call, Retries retries,
                       absl::FunctionRef<grpc::Status(grpc::ClientContext*)> send) const {
  const Stopwatch stopwatch;
  size_t pauses = 0;
  int asked = 0;
  std::set<std::string> lost;
  for (;; retries_.Increment()) {
    const std::unique_ptr<grpc::ClientContext> context = NewHop(call);
    const std::stop_callback cancel(call.hung_up, [&] { context->TryCancel(); });
    absl::Status status = FromGrpc(send(context.get()));
    if (status.ok()) {
      seconds_.Observe(stopwatch.seconds());
      return status;
    }
    if (retries == Retries::kWary && absl::IsUnavailable(status) && IsReplica(context->peer())) {
      lost.insert(context->peer());
      if (lost.size() == kMaxReplicasLost) {
        status = absl::InternalError(
            absl::StrCat(backend_, ": two replicas ended while they had this image"));
        status.SetPayload(kEndedReplicas, absl::Cord());
        return status;
      }
    }
    // A server that is shutting down cancels the calls that it has received but not begun.
    if (absl::IsCancelled(status) && !call.cancelled()) {
      status = absl::UnavailableError("the replica is shutting down");
    }
    if (retries == Retries::kNone) return ForCaller(status);
    if (absl::IsAborted(status)) {
      if (++asked == kMaxReplicasAsked) return ForCaller(status);
      continue;
    }
    if (!absl::IsUnavailable(status) || pauses == kPauses.size()) return ForCaller(status);
    if (!Pause(call, kPauses[pauses++])) return ForCaller(status);
  }
}

bool Hop::EndedReplicas(const absl::Status& status) {
  return status.GetPayload(kEndedReplicas).has_value();
}

// A backend's verdict on the input reaches the caller as it is. Other failures name the backend.
absl::Status Hop::ForCaller(const absl::Status& status) const {
  if (absl::IsInvalidArgument(status)) return status;
  if (absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status)) {
    return absl::InternalError(
        absl::StrCat(backend_, ": the backend does not accept the gateway's credentials"));
  }
  return InContext(backend_, status);
}

}  // namespace tagbank
