// The last step of training: from out-of-fold scores to the model's rules and thresholds.
#ifndef TAGBANK_SERVICES_TRAINING_PIPELINE_RULE_LEARNING_H_
#define TAGBANK_SERVICES_TRAINING_PIPELINE_RULE_LEARNING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/label_index.h"
#include "common/model.h"
#include "common/rules.h"
#include "common/worker_pool.h"
#include "services/reasoner/mining/refit.h"
#include "services/training/examples/reporter.h"

namespace tagbank {

// Rules that are there before training.
struct GivenRules {
  // These hold whatever the data says. Their mode decides how rules are mined.
  Rules user{};
  // A vocabulary's, from RulesOfVocabulary. Each holds unless a training image breaks it.
  Rules vocabulary{};
};

// What the hard rules of `model` say about those of `labels` that it has, by name or alias.
absl::StatusOr<Rules> RulesOfVocabulary(const Model& model, const std::vector<std::string>& labels);

// Whether the user's rules suit the data's labels. Errors start with "line N: ".
absl::Status CheckUserRules(const Rules& rules, const std::vector<std::string>& labels,
                            bool single_label);

// The given rules in terms of the `kept` ones of `all` labels, which are the columns of `truth`.
// Notes what is dropped, inherited, and broken by images.
absl::StatusOr<Rules> SettleRules(const GivenRules& given, const std::vector<std::string>& all,
                                  const std::vector<std::string>& kept, const Truth& truth,
                                  bool single_label, Reporter& reporter);

struct LearntRules {
  Rules rules;
  // The evidence's scores after reasoning.
  Matrix scores;
};

// Adds mined rules to the `settled` ones, as their mode says, and notes how many.
LearntRules LearnRules(const Rules& settled, const std::vector<std::string>& labels,
                       const Evidence& evidence, WorkerPool& pool, Reporter& reporter);

// For each label, the least score to accept.
std::vector<float> ThresholdsFor(const Matrix& scores, const Truth& truth);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_PIPELINE_RULE_LEARNING_H_
