#include "services/gateway/answer_metrics.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/serving/series.h"
#include "services/gateway/effect_name.h"

namespace tagbank {
namespace {

struct LabelSeries {
  Series<prometheus::Counter> accepted;
  Series<prometheus::Counter> score;
};

}  // namespace

class AnswerMetrics::OfModel {
 public:
  explicit OfModel(const std::string& name)
      : name_(name),
        annotations_(AddSeries(Counters("tagbank_annotations_total", "Pictures annotated."),
                               {{"model", name}})),
        top_score_(AddSeries(
            Histograms("tagbank_top_score", "Each picture's best score."), {{"model", name}},
            std::vector{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0})) {
    auto& fired = Counters("tagbank_rules_fired_total", "Labels that rules changed.");
    for (int value = 1; value < v1::RuleChange::Effect_ARRAYSIZE; ++value) {
      const auto effect = static_cast<v1::RuleChange::Effect>(value);
      fired_[effect] = AddSeries(fired, {{"model", name}, {"effect", EffectName(effect)}});
    }
  }

  int labels() const { return static_cast<int>(labels_.size()); }

  // Has series for the first `count` labels of this version.
  void SetLabels(const Model& model, int count) {
    if (model.digest == digest_ && count == labels()) return;
    auto& accepted = Counters("tagbank_label_accepted_total", "Pictures that got the label.");
    auto& score = Counters("tagbank_label_score_total", "The sum of the label's scores.");
    std::vector<LabelSeries> before = std::exchange(labels_, {});
    const auto positions_before = std::exchange(positions_, {});
    for (int i = 0; i < count; ++i) {
      const std::string& label = model.manifest.labels(i).name();
      positions_[label] = i;
      if (const auto kept = positions_before.find(label); kept != positions_before.end()) {
        labels_.push_back(std::move(before[kept->second]));
      } else {
        const prometheus::Labels key = {{"model", name_}, {"label", label}};
        labels_.push_back({.accepted = AddSeries(accepted, key), .score = AddSeries(score, key)});
      }
    }
    digest_ = model.digest;
  }

  void Record(const Model& model, const v1::ReasonResponse& verdict) const {
    annotations_->Increment();
    top_score_->Observe(std::ranges::max(verdict.scores()));
    for (const auto& [label, change] : verdict.changes()) {
      if (const auto fired = fired_.find(change.effect()); fired != fired_.end()) {
        fired->second->Increment();
      }
    }
    const auto count = [&](int label, const LabelSeries& series) {
      series.score->Increment(verdict.scores(label));
      if (verdict.accepted(label)) series.accepted->Increment();
    };
    if (model.digest == digest_) {
      for (int label = 0; label < labels(); ++label) count(label, labels_[label]);
      return;
    }
    // Around a swap, answers come from a version whose labels may be in another order.
    for (int label = 0; label < verdict.scores_size(); ++label) {
      const auto position = positions_.find(model.manifest.labels(label).name());
      if (position != positions_.end()) count(label, labels_[position->second]);
    }
  }

 private:
  std::string name_;
  Series<prometheus::Counter> annotations_;
  Series<prometheus::Histogram> top_score_;
  std::map<v1::RuleChange::Effect, Series<prometheus::Counter>> fired_;
  // The version whose order `labels_` has.
  std::string digest_;
  std::vector<LabelSeries> labels_;
  absl::flat_hash_map<std::string, int> positions_;
};

AnswerMetrics::AnswerMetrics() = default;
AnswerMetrics::~AnswerMetrics() = default;

void AnswerMetrics::Follow(const std::map<std::string, std::shared_ptr<const Model>>& models) {
  const absl::MutexLock lock(mutex_);
  following_ = true;
  std::erase_if(models_, [&](const auto& entry) { return !models.contains(entry.first); });
  for (const auto& [name, model] : models) Track(name, *model);
}

void AnswerMetrics::Record(const std::string& name, const Model& model,
                           const v1::ReasonResponse& verdict) {
  {
    const absl::ReaderMutexLock lock(mutex_);
    if (!following_) return;
    if (const auto found = models_.find(name); found != models_.end()) {
      found->second->Record(model, verdict);
      return;
    }
  }
  const absl::MutexLock lock(mutex_);
  Track(name, model);
  models_[name]->Record(model, verdict);
}

void AnswerMetrics::Track(const std::string& name, const Model& model) {
  int room = kMaxLabels;
  for (const auto& [other, series] : models_) {
    if (other != name) room -= series->labels();
  }
  std::unique_ptr<OfModel>& series = models_[name];
  if (series == nullptr) series = std::make_unique<OfModel>(name);
  series->SetLabels(model, std::min({model.manifest.labels_size(), kMaxLabelsOfModel, room}));
}

}  // namespace tagbank
