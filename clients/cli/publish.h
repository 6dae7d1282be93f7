// `tagbank publish`: puts a checked copy of a model where servers find it.
#ifndef TAGBANK_CLIENTS_CLI_PUBLISH_H_
#define TAGBANK_CLIENTS_CLI_PUBLISH_H_

#include <string>

#include "absl/status/status.h"

namespace tagbank {

struct PublishOptions {
  // The model's folder, which is only read.
  std::string source;
  // The folder that servers read. If empty, the home folder's.
  std::string models;
  // The name to serve it by.
  std::string name;
};

// Replaces the model of that name whole, or else leaves it as it is.
absl::Status RunPublish(const PublishOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_PUBLISH_H_
