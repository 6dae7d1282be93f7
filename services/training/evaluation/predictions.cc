#include "services/training/evaluation/predictions.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "common/label_index.h"
#include "common/status.h"
#include "services/classifier/scorer.h"
#include "services/reasoner/consistency.h"
#include "services/reasoner/model_reasoner.h"

namespace tagbank {
namespace {

using Vectors = std::vector<std::vector<float>>;

// What Annotate does with an image's features.
absl::StatusOr<Reasoning> Decide(const Model& model, const ModelReasoner& reasoner,
                                 const Vectors& features) {
  ASSIGN_OR_RETURN(const std::vector<float> scores,
                   Score(model, FeatureViews(features.begin(), features.end())));
  return reasoner.Reason(scores);
}

}  // namespace

absl::StatusOr<TestSet> MatchLabels(Dataset dataset, const v1::Manifest& manifest) {
  ASSIGN_OR_RETURN(const LabelIndex index, LabelIndex::Of(manifest));
  TestSet test;
  Truth truth = Truth::Constant(dataset.truth.rows(), dataset.truth.cols(), kUnknown);
  absl::flat_hash_map<int, int> columns;
  for (int label = 0; label < std::ssize(dataset.labels); ++label) {
    const std::string& name = dataset.labels[label];
    const std::optional<int> found = index.Find(name);
    if (!found) {
      test.left_out.push_back(name);
      continue;
    }
    const auto [entry, is_new] = columns.try_emplace(*found, test.labels.size());
    if (is_new) {
      test.labels.push_back({.name = name,
                             .model_name = index.name(*found),
                             .model_index = *found,
                             .threshold = ThresholdOf(manifest.labels(*found))});
      test.dataset.labels.push_back(name);
    } else {
      test.dataset.notes.push_back(absl::StrCat("\"", name, "\" counts as \"",
                                                test.labels[entry->second].name,
                                                "\": they are one label in the model"));
    }
    // Present outranks absent, which outranks unknown.
    truth.col(entry->second) = truth.col(entry->second).cwiseMax(dataset.truth.col(label));
  }
  if (test.labels.empty() && !test.left_out.empty()) {
    return Invalid("the data and the model have no label in common; ",
                   index.Require(test.left_out.front()).status().message());
  }
  truth.conservativeResize(Eigen::NoChange, std::ssize(test.labels));
  if (!(truth.array() == kPresent).any()) return Invalid("no image has a label of the model");

  test.single_label = test.labels.size() > 1 && (truth.array() != kUnknown).all() &&
                      ((dataset.truth.array() == kPresent).rowwise().count() == 1).all();
  test.dataset.images = std::move(dataset.images);
  test.dataset.truth = std::move(truth);
  return test;
}

absl::StatusOr<Predictions> Predict(const std::shared_ptr<const Model>& model,
                                    const ModelReasoner& reasoner, const TestSet& test,
                                    absl::Span<const ImageDigest> training,
                                    const FeatureCache& cache, WorkerPool& pool,
                                    Reporter& reporter) {
  ASSIGN_OR_RETURN(const Extractor extractor, Extractor::For(model));
  const auto describe = [&](Subject& subject) -> absl::StatusOr<Vectors> {
    ASSIGN_OR_RETURN(const Vectors features, extractor.Extract(subject));
    ASSIGN_OR_RETURN(const Reasoning reasoning, Decide(*model, reasoner, features));
    std::vector<float> scores;
    std::vector<float> accepted;
    for (const SharedLabel& label : test.labels) {
      scores.push_back(reasoning.scores[label.model_index]);
      accepted.push_back(reasoning.accepted[label.model_index] ? kPresent : kAbsent);
    }
    const int broken = CountContradictions(reasoner.reasoner().graph(), reasoning.accepted);
    return Vectors{std::move(scores), std::move(accepted), {static_cast<float>(broken)}};
  };
  const int labels = static_cast<int>(test.labels.size());
  ASSIGN_OR_RETURN(Examples examples, DescribeExamples(test.dataset, {labels, labels, 1}, describe,
                                                       cache, pool, reporter));
  if (!(examples.truth.array() == kPresent).any()) {
    return Invalid("no readable image has a label of the model");
  }

  const absl::flat_hash_set<ImageDigest> learnt(training.begin(), training.end());
  const auto seen = std::ranges::count_if(
      examples.digests, [&](ImageDigest digest) { return learnt.contains(digest); });
  const size_t left_out = test.dataset.images.size() - examples.images.size();
  return Predictions{.labels = test.labels,
                     .labels_left_out = test.left_out,
                     .single_label = test.single_label,
                     .images = std::move(examples.images),
                     .files_left_out = static_cast<int>(left_out),
                     .images_in_training = static_cast<int>(seen),
                     .contradictions = examples.features[2].cast<int64_t>().sum(),
                     .scores = std::move(examples.features[0]),
                     .accepted = examples.features[1].cast<int8_t>(),
                     .truth = std::move(examples.truth)};
}

}  // namespace tagbank
