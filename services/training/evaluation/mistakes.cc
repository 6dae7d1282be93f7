#include "services/training/evaluation/mistakes.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "services/training/evaluation/evaluation.h"

namespace tagbank {
namespace {

std::optional<Mistake> WorstOf(const Predictions& predictions, int image, MistakeKind kind) {
  if (kind == MistakeKind::kWrongClass) {
    const int best = BestLabel(predictions, image);
    if (OnlyLabel(predictions, image).value_or(best) == best) return std::nullopt;
    return Mistake{.image = image, .label = best, .error = predictions.scores(image, best)};
  }
  const int8_t truth = kind == MistakeKind::kMissedLabel ? kPresent : kAbsent;
  std::optional<Mistake> worst;
  for (int label = 0; label < predictions.truth.cols(); ++label) {
    if (predictions.truth(image, label) != truth) continue;
    if (predictions.accepted(image, label) == truth) continue;
    const float score = predictions.scores(image, label);
    const float error = truth == kPresent ? 1 - score : score;
    if (!worst || error > worst->error) worst = {.image = image, .label = label, .error = error};
  }
  return worst;
}

}  // namespace

std::vector<Mistake> WorstMistakes(const Predictions& predictions, MistakeKind kind, int count) {
  std::vector<Mistake> all;
  for (int image = 0; image < predictions.truth.rows(); ++image) {
    if (const std::optional<Mistake> worst = WorstOf(predictions, image, kind)) {
      all.push_back(*worst);
    }
  }
  std::ranges::stable_sort(all, std::greater{}, &Mistake::error);

  std::vector<int> turns(predictions.labels.size());
  std::vector<std::pair<int, int>> queue;  // A mistake's turn, and its place in `all`.
  queue.reserve(all.size());
  for (int i = 0; i < std::ssize(all); ++i) queue.emplace_back(turns[all[i].label]++, i);
  std::ranges::sort(queue);
  queue.resize(std::min<size_t>(queue.size(), count));
  std::ranges::sort(queue, {}, &std::pair<int, int>::second);

  std::vector<Mistake> chosen;
  chosen.reserve(queue.size());
  for (const auto& [turn, place] : queue) chosen.push_back(all[place]);
  return chosen;
}

}  // namespace tagbank
