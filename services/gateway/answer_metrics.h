// What the models answer, as metrics: how often each label is accepted and how it scores, which
// shows when the pictures drift from those that a model was made for.
#ifndef TAGBANK_SERVICES_GATEWAY_ANSWER_METRICS_H_
#define TAGBANK_SERVICES_GATEWAY_ANSWER_METRICS_H_

#include <map>
#include <memory>
#include <string>

#include "absl/synchronization/mutex.h"
#include "common/model.h"
#include "tagbank/v1/reasoner.pb.h"

namespace tagbank {

// Thread-safe. A process has at most one that follows any model.
class AnswerMetrics {
 public:
  // A model's first labels get series, as far as these limits allow.
  static constexpr int kMaxLabelsOfModel = 1000;
  static constexpr int kMaxLabels = 5000;

  AnswerMetrics();
  AnswerMetrics(const AnswerMetrics&) = delete;
  AnswerMetrics& operator=(const AnswerMetrics&) = delete;
  ~AnswerMetrics();

  // Keeps series for just these models and their labels. Those that stay keep their counts.
  void Follow(const std::map<std::string, std::shared_ptr<const Model>>& models);

  // Counts one picture. Does nothing before the first Follow.
  void Record(const std::string& name, const Model& model, const v1::ReasonResponse& verdict);

 private:
  class OfModel;

  void Track(const std::string& name, const Model& model) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  bool following_ ABSL_GUARDED_BY(mutex_) = false;
  std::map<std::string, std::unique_ptr<OfModel>> models_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_ANSWER_METRICS_H_
