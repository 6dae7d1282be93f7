// `tagbank annotate`: labels pictures, in this process or on a server.
#ifndef TAGBANK_CLIENTS_CLI_ANNOTATE_H_
#define TAGBANK_CLIENTS_CLI_ANNOTATE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "clients/cli/shard.h"
#include "common/reasoning_mode.h"
#include "common/serving/remote.h"
#include "services/features/backbone/precision.h"

namespace tagbank {

enum class AnnotateFormat : uint8_t { kTable, kJsonl, kCsv, kXmp };

inline std::map<std::string, AnnotateFormat> AnnotateFormatNames() {
  return {{"table", AnnotateFormat::kTable},
          {"jsonl", AnnotateFormat::kJsonl},
          {"csv", AnnotateFormat::kCsv},
          {"xmp", AnnotateFormat::kXmp}};
}

struct AnnotateOptions {
  // Files and folders.
  std::vector<std::string> paths;
  // A name or a folder; with `server`, a name that it has. Empty means the default model.
  std::string model;
  // HOST:PORT. If empty, the services run in this process.
  std::string server;
  RemoteSecurity security;
  // By default a table, or what `out` is named as.
  std::optional<AnnotateFormat> format;
  // A file to write or resume, in place of stdout.
  std::string out;
  // As in SidecarOptions.
  bool short_names = false;
  Shard shard;
  // Damaged files do not fail the run.
  bool skip_broken = false;
  // A FeatureCache's folder, if any; or that of `train`.
  std::string cache;
  bool default_cache = false;
  // As in v1::Settings.
  std::vector<std::string> only;
  bool all = false;
  bool explain = false;
  int max_labels = 0;
  std::optional<ReasoningMode> reasoning;
  // A file of rules to add to the model's, if any.
  std::string rules;
  // Labels that are known to be true, and false, of every picture.
  std::vector<std::string> present;
  std::vector<std::string> absent;
  // The cores to use, by default all; with `server`, the calls to keep in flight.
  std::optional<int> threads;
  Precision precision = Precision::kAuto;
};

// Gives a result for each image, and then fails if any image did.
absl::Status RunAnnotate(const AnnotateOptions& options);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_ANNOTATE_H_
