// `tagbank suggest`: lists the unlabelled pictures that a model would learn most from.
#ifndef TAGBANK_CLIENTS_CLI_SUGGEST_H_
#define TAGBANK_CLIENTS_CLI_SUGGEST_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "clients/cli/annotate.h"
#include "clients/cli/workshop_options.h"

namespace tagbank {

struct SuggestOptions {
  // Files and folders.
  std::vector<std::string> paths;
  // A name or a folder.
  std::string model;
  // The labels to improve. Empty means those that the model learnt from pictures.
  std::vector<std::string> only;
  int count = 20;
  AnnotateFormat format = AnnotateFormat::kTable;
  WorkshopOptions workshop;
};

absl::Status RunSuggest(const SuggestOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_SUGGEST_H_
