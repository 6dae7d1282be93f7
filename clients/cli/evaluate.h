// `tagbank evaluate`: measures a model on labelled pictures.
#ifndef TAGBANK_CLIENTS_CLI_EVALUATE_H_
#define TAGBANK_CLIENTS_CLI_EVALUATE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "clients/cli/workshop_options.h"
#include "common/reasoning_mode.h"

namespace tagbank {

enum class EvaluateFormat : uint8_t { kTable, kJson };

struct EvaluateOptions {
  std::string data;
  // A name or a folder. Empty means the default model.
  std::string model;
  EvaluateFormat format = EvaluateFormat::kTable;
  // An HTML file to write, if any.
  std::string report;
  // A table of how alike labels are, for semantic R-precision, if any.
  std::string similarity;
  // A file of rules to add to the model's, if any.
  std::string rules;
  // Empty means as that file says, or else as the model does.
  std::optional<ReasoningMode> reasoning;
  WorkshopOptions workshop;
};

absl::Status RunEvaluate(const EvaluateOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_EVALUATE_H_
