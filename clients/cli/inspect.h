// `tagbank inspect`: says what a model is.
#ifndef TAGBANK_CLIENTS_CLI_INSPECT_H_
#define TAGBANK_CLIENTS_CLI_INSPECT_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/serving/remote.h"

namespace tagbank {

struct InspectOptions {
  // A name or a folder. Empty means the default model; with `server`, all of its models.
  std::string model;
  // HOST:PORT of a server to ask.
  std::string server;
  RemoteSecurity security;
  // Prints the built-in vocabulary instead.
  bool vocabulary = false;
  // The labels whose weights are shown. Empty means all, if the model has few.
  std::vector<std::string> only;
  // A file to write the figures to, as a web page.
  std::string report;
};

absl::Status RunInspect(const InspectOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_INSPECT_H_
