#include "services/training/examples/examples.h"

#include <atomic>

#include "absl/container/flat_hash_map.h"
#include "common/pick.h"
#include "common/status.h"

namespace tagbank {

absl::StatusOr<Examples> LoadExamples(const Dataset& dataset, const Extractor& extractor,
                                      const FeatureCache& cache, WorkerPool& pool,
                                      Reporter& reporter) {
  const auto extract = [&](Subject& subject) { return extractor.Extract(subject); };
  return DescribeExamples(dataset, extractor.sizes(), extract, cache, pool, reporter);
}

absl::StatusOr<Examples> DescribeExamples(const Dataset& dataset, const std::vector<int>& sizes,
                                          Describe describe, const FeatureCache& cache,
                                          WorkerPool& pool, Reporter& reporter) {
  const int count = static_cast<int>(dataset.images.size());
  Examples examples;
  examples.labels = dataset.labels;
  examples.truth = dataset.truth;
  for (const int size : sizes) examples.features.emplace_back(count, size);

  reporter.Begin("reading", "images", count);
  std::vector<absl::StatusOr<ImageDigest>> outcomes(count, ImageDigest{0});
  std::atomic<bool> failed = false;
  pool.ParallelFor(count, [&](int image) {
    if (failed) return;
    outcomes[image] = [&]() -> absl::StatusOr<ImageDigest> {
      ASSIGN_OR_RETURN(const CachedPicture picture, cache.Get(dataset.images[image]));
      ASSIGN_OR_RETURN(const auto vectors, describe(*picture.subject));
      for (size_t i = 0; i < vectors.size(); ++i)
        examples.features[i].row(image) = AsVector(vectors[i]);
      return picture.digest;
    }();
    if (!outcomes[image].ok() && !absl::IsInvalidArgument(outcomes[image].status())) failed = true;
    reporter.Advance();
  });
  for (const absl::StatusOr<ImageDigest>& outcome : outcomes) {
    if (!absl::IsInvalidArgument(outcome.status())) RETURN_IF_ERROR(outcome.status());
  }

  std::vector<int> kept;
  int copies = 0;
  absl::flat_hash_map<ImageDigest, int> first_copy;
  for (int image = 0; image < count; ++image) {
    if (!outcomes[image].ok()) {
      reporter.Note(absl::StrCat("left out: ", outcomes[image].status().message()));
      continue;
    }
    const int first = first_copy.try_emplace(*outcomes[image], image).first->second;
    if (first != image) {
      // Present outranks absent, which outranks unknown.
      examples.truth.row(first) = examples.truth.row(first).cwiseMax(examples.truth.row(image));
      ++copies;
      continue;
    }
    kept.push_back(image);
    examples.images.push_back(dataset.images[image]);
    examples.digests.push_back(*outcomes[image]);
  }
  if (kept.empty()) return Invalid("none of the ", count, " images can be read");
  if (copies > 0) {
    reporter.Note(absl::StrCat("files that repeat another, and count as one with it: ", copies));
  }
  KeepRows(kept, examples.truth);
  for (Matrix& features : examples.features) KeepRows(kept, features);
  return examples;
}

}  // namespace tagbank
