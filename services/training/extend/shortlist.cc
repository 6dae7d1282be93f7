#include "services/training/extend/shortlist.h"

#include <algorithm>
#include <functional>
#include <set>

#include "common/label_index.h"
#include "common/model.h"
#include "common/status.h"

namespace tagbank {
namespace {

// The cosine from which two pictures count as frames of one burst.
constexpr float kNearCopy = 0.93F;
constexpr size_t kCandidatesPerPlace = 5;
// With many labels each has few places, but its best pictures may be taken by the others.
constexpr size_t kLeastPoolSize = 20;

float Doubt(float score, float threshold) {
  // A float's sigmoid reaches 0 and 1, and so may a threshold.
  const auto odds = [](double p) { return (p + 1e-12) / (1 - p + 1e-12); };
  const double ratio = odds(score) / odds(threshold);
  return static_cast<float>(4 * ratio / ((1 + ratio) * (1 + ratio)));
}

}  // namespace

absl::StatusOr<Shortlist> Shortlist::For(const v1::Manifest& manifest,
                                         const std::vector<std::string>& only, int count) {
  if (count < 1 || count > kMaxSuggestions) {
    return Invalid("the count is ", count, ", outside 1 to ", kMaxSuggestions);
  }
  ASSIGN_OR_RETURN(const LabelIndex index, LabelIndex::Of(manifest));
  std::set<int> labels;
  for (const std::string& name : only) {
    ASSIGN_OR_RETURN(const int label, index.Require(name));
    labels.insert(label);
  }
  const bool any_learnt = std::ranges::any_of(manifest.labels(), &v1::LabelSpec::has_training);
  std::vector<Pool> pools;
  for (int label = 0; label < manifest.labels_size(); ++label) {
    const v1::LabelSpec& spec = manifest.labels(label);
    if (only.empty() ? spec.has_training() == any_learnt : labels.contains(label)) {
      pools.push_back({.label = label, .threshold = ThresholdOf(spec)});
    }
  }
  return Shortlist(std::move(pools), count);
}

Shortlist::Shortlist(std::vector<Pool> pools, int count)
    : pools_(std::move(pools)),
      count_(count),
      pool_size_(std::max(kLeastPoolSize, kCandidatesPerPlace * count_ / pools_.size())) {}

void Shortlist::Offer(const std::string& path, const Vector& embedding,
                      absl::Span<const float> scores) {
  const auto picture = std::make_shared<const Picture>(path, embedding);
  for (Pool& pool : pools_) {
    const float score = scores[pool.label];
    Admit({.picture = picture, .score = score, .doubt = Doubt(score, pool.threshold)},
          pool.candidates);
  }
}

void Shortlist::Admit(Candidate candidate, std::vector<Candidate>& candidates) const {
  if (candidates.size() == pool_size_ && candidate.doubt <= candidates.back().doubt) return;
  const auto is_copy = [&](const Candidate& other) {
    return other.picture->embedding.dot(candidate.picture->embedding) >= kNearCopy;
  };
  const auto place =
      std::ranges::upper_bound(candidates, candidate.doubt, std::greater(), &Candidate::doubt);
  if (std::any_of(candidates.begin(), place, is_copy)) return;
  const auto rank = place - candidates.begin();
  candidates.erase(std::remove_if(place, candidates.end(), is_copy), candidates.end());
  candidates.insert(candidates.begin() + rank, std::move(candidate));
  if (candidates.size() > pool_size_) candidates.pop_back();
}

std::vector<Suggestion> Shortlist::Pick() const {
  struct Entry {
    const Candidate* candidate;
    size_t pool;
    // Its greatest cosine with a pick.
    float likeness = 0;
  };
  std::vector<Entry> entries;
  for (size_t pool = 0; pool < pools_.size(); ++pool) {
    for (const Candidate& candidate : pools_[pool].candidates) {
      entries.push_back({.candidate = &candidate, .pool = pool});
    }
  }
  std::vector<float> shares(pools_.size(), 1);
  const auto worth = [&](const Entry& entry) {
    return entry.candidate->doubt * (1 - entry.likeness) / shares[entry.pool];
  };
  std::vector<Suggestion> picks;
  while (picks.size() < count_ && !entries.empty()) {
    const Entry best = std::ranges::max(entries, {}, worth);
    const Picture& picture = *best.candidate->picture;
    picks.push_back(
        {.path = picture.path, .label = pools_[best.pool].label, .score = best.candidate->score});
    ++shares[best.pool];
    for (Entry& entry : entries) {
      entry.likeness =
          std::max(entry.likeness, entry.candidate->picture->embedding.dot(picture.embedding));
    }
    std::erase_if(entries, [](const Entry& entry) { return entry.likeness >= kNearCopy; });
  }
  return picks;
}

}  // namespace tagbank
