// `tagbank train`: makes a model from labelled pictures, or from words.
#ifndef TAGBANK_CLIENTS_CLI_TRAIN_H_
#define TAGBANK_CLIENTS_CLI_TRAIN_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "clients/cli/workshop_options.h"
#include "common/reasoning_mode.h"
#include "services/training/pipeline/classifier.h"

namespace tagbank {

struct TrainOptions {
  // One of these: a data set, or a vocabulary file.
  std::string data;
  std::string words;
  std::string out;
  // A model whose labels are kept beside the new ones, if any.
  std::string extend;
  // Empty means those that suit the classifier.
  std::vector<std::string> features;
  Classifier classifier = Classifier::kLr;
  // The model merges tokens, as the default one does. An extended model follows its base.
  bool fast = false;
  // As in TrainerOptions.
  bool smart_sampling = false;
  // As for FindDetectors.
  std::vector<std::string> detectors;
  // As in Compression.
  double keep_values_percent = 0;
  int keep_objects = 0;
  // Scores labels independently even if each image has exactly one.
  bool multi_label = false;
  // A file of rules to add to the model, if any.
  std::string rules;
  // Empty means kJoint, or the mode of the rules file or of the extended model.
  std::optional<ReasoningMode> reasoning;
  WorkshopOptions workshop;
};

absl::Status RunTrain(const TrainOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_TRAIN_H_
