#include "services/features/classic/words/kmeans.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "common/status.h"
#include "services/features/classic/words/word_index.h"

namespace tagbank {
namespace {

constexpr double kLeastGain = 2e-4;
constexpr Nearest kNone = {.word = 0, .squared_distance = std::numeric_limits<int32_t>::max()};

// Moves each point to the nearest of `centres`, numbered from `first`, if that is nearer than its
// present one.
void Approach(const ByteRows& points, const ByteView& centres, int first, WorkerPool& pool,
              std::vector<Nearest>& nearest) {
  constexpr int kChunk = 4800;
  const WordIndex index(centres);
  pool.ParallelFor(hwy::DivCeil(points.rows(), kChunk), [&](int chunk) {
    int point = chunk * kChunk;
    const int count = std::min<int>(kChunk, points.rows() - point);
    for (Nearest found : index.Find(points.middleRows(point, count))) {
      found.word += first;
      if (found.squared_distance < nearest[point].squared_distance) nearest[point] = found;
      ++point;
    }
  });
}

// k-means++ draws each centre with a chance in proportion to its squared distance from those so
// far, which takes a pass over the points. Here one pass proposes a batch, and a proposal is kept
// with the chance (distance now) / (distance at the pass): the same law, by rejection.
absl::StatusOr<ByteRows> Seed(const ByteRows& points, int count, WorkerPool& pool,
                              std::vector<Nearest>& nearest) {
  constexpr int kBatch = 64;
  std::mt19937_64 random(1);
  ByteRows centres(count, points.cols());
  std::vector<int64_t> running(points.rows());
  for (int chosen = 0; chosen < count;) {
    std::transform_inclusive_scan(nearest.begin(), nearest.end(), running.begin(), std::plus(),
                                  [](Nearest n) { return int64_t{n.squared_distance}; });
    if (running.empty() || running.back() == 0) {
      return Invalid("too few distinct descriptors for ", count, " words: ", chosen);
    }
    const int first = chosen;
    for (int draw = 0; draw < kBatch && chosen < count; ++draw) {
      const auto ticket = static_cast<int64_t>(random() % running.back());
      const auto point = std::ranges::upper_bound(running, ticket) - running.begin();
      const auto bar = static_cast<int32_t>(random() % nearest[point].squared_distance);
      bool kept = true;
      for (int other = first; other < chosen && kept; ++other) {
        kept = (centres.row(other).cast<int>() - points.row(point).cast<int>()).squaredNorm() > bar;
      }
      if (kept) centres.row(chosen++) = points.row(point);
    }
    Approach(points, centres.middleRows(first, chosen - first), first, pool, nearest);
  }
  return centres;
}

// A centre that has lost all its points stays where it is.
void MoveToMeans(const ByteRows& points, const std::vector<Nearest>& nearest, ByteRows& centres) {
  using Sums = Eigen::Array<int32_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Sums sums = Sums::Zero(centres.rows(), centres.cols());
  std::vector<int> members(centres.rows());
  for (int point = 0; point < points.rows(); ++point) {
    sums.row(nearest[point].word) += points.row(point).cast<int32_t>().array();
    ++members[nearest[point].word];
  }
  for (int c = 0; c < centres.rows(); ++c) {
    if (members[c] == 0) continue;
    centres.row(c) = ((sums.row(c) + (members[c] / 2)) / members[c]).cast<uint8_t>();
  }
}

double MeanSquaredDistance(const std::vector<Nearest>& nearest) {
  double sum = 0;
  for (const Nearest& found : nearest) sum += found.squared_distance;
  return sum / nearest.size();
}

}  // namespace

absl::StatusOr<Clusters> KMeans(const ByteRows& points, int count, WorkerPool& pool,
                                absl::FunctionRef<void()> on_round) {
  std::vector<Nearest> nearest(points.rows(), kNone);
  Clusters clusters;
  ASSIGN_OR_RETURN(clusters.centres, Seed(points, count, pool, nearest));
  while (clusters.rounds < kMaxKMeansRounds) {
    const double before = MeanSquaredDistance(nearest);
    MoveToMeans(points, nearest, clusters.centres);
    std::ranges::fill(nearest, kNone);
    Approach(points, clusters.centres, 0, pool, nearest);
    clusters.mean_squared_distance = MeanSquaredDistance(nearest);
    ++clusters.rounds;
    on_round();
    if (before - clusters.mean_squared_distance <= kLeastGain * before) break;
  }
  return clusters;
}

}  // namespace tagbank
