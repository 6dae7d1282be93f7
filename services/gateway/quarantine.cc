#include "services/gateway/quarantine.h"

#include "absl/hash/hash.h"
#include "absl/log/log.h"
#include "absl/time/clock.h"
#include "common/status.h"

namespace tagbank {
namespace {

constexpr int kBlamesToRefuse = 2;
constexpr absl::Duration kTerm = absl::Hours(1);
constexpr size_t kMaxImages = 1024;

}  // namespace

void Quarantine::Blame(std::string_view image) {
  LOG(WARNING) << "two feature replicas ended while they had an image of " << image.size()
               << " bytes";
  const size_t hash = absl::HashOf(image);
  const absl::MutexLock lock(mutex_);
  if (by_hash_.size() == kMaxImages && !by_hash_.contains(hash)) by_hash_.erase(by_hash_.begin());
  Record& record = by_hash_[hash];
  ++record.blames;
  record.expires = absl::Now() + kTerm;
  empty_ = false;
}

absl::Status Quarantine::Check(std::string_view image) {
  if (empty_) return absl::OkStatus();
  const size_t hash = absl::HashOf(image);
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(mutex_);
  absl::erase_if(by_hash_, [&](const auto& entry) { return entry.second.expires < now; });
  empty_ = by_hash_.empty();
  const auto found = by_hash_.find(hash);
  if (found == by_hash_.end() || found->second.blames < kBlamesToRefuse) return absl::OkStatus();
  return Invalid("the image is refused for an hour: the feature service keeps ending on it");
}

}  // namespace tagbank
