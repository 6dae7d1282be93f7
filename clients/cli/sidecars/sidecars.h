// `annotate --format xmp`: puts a photo's labels in a file beside it. docs/xmp.md is the manual.
#ifndef TAGBANK_CLIENTS_CLI_SIDECARS_SIDECARS_H_
#define TAGBANK_CLIENTS_CLI_SIDECARS_SIDECARS_H_

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "common/files.h"

namespace tagbank {

namespace v1 {
class AnnotateResponse;
class ModelInfo;
}  // namespace v1

struct SidecarOptions {
  // Names a new sidecar photo.xmp, for Lightroom, rather than photo.cr2.xmp.
  bool short_names = false;
  // The answers list only some labels, as with --only, so our other keywords stay.
  bool only_listed = false;
};

class SidecarWriter {
 public:
  // The hierarchy is that of the hard implications in the model's rules and in `added_rules`, the
  // text of a rules file.
  static absl::StatusOr<SidecarWriter> For(const v1::ModelInfo& model, std::string_view added_rules,
                                           const SidecarOptions& options);

  // Makes the accepted labels our keywords in the photo's sidecar. All else in it is kept, and on
  // failure it is as it was. Threads and processes may call this at once.
  absl::Status Write(const fs::path& photo, const v1::AnnotateResponse& annotation) const;

 private:
  SidecarOptions options_;
  // For each label that implies others: the one above it in the hierarchy.
  absl::flat_hash_map<std::string, std::string> parents_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_SIDECARS_SIDECARS_H_
