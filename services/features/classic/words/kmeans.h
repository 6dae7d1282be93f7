#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_KMEANS_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_KMEANS_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/worker_pool.h"
#include "services/features/classic/words/kernels.h"

namespace tagbank {

inline constexpr int kMaxKMeansRounds = 30;

struct Clusters {
  ByteRows centres;
  int rounds = 0;
  // From a point to its nearest centre.
  double mean_squared_distance = 0;
};

// Lloyd's k-means with centres rounded to bytes, from a k-means++ start. It stops when a round
// gains under 0.02%, and calls `on_round` after each. The result depends on the points alone, and
// not on the threads. Fails if fewer than `count` points are distinct.
absl::StatusOr<Clusters> KMeans(const ByteRows& points, int count, WorkerPool& pool,
                                absl::FunctionRef<void()> on_round);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_WORDS_KMEANS_H_
