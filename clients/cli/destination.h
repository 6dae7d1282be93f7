// Where `annotate` puts its answers: stdout or a file, and perhaps sidecars.
#ifndef TAGBANK_CLIENTS_CLI_DESTINATION_H_
#define TAGBANK_CLIENTS_CLI_DESTINATION_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "clients/cli/annotate.h"
#include "clients/cli/results_file.h"
#include "clients/cli/sidecars/sidecars.h"
#include "clients/cli/table.h"
#include "tagbank/v1/annotator.pb.h"

namespace tagbank {

// That of --format, or else of --out's extension. Fails for flags that do not suit it.
absl::StatusOr<AnnotateFormat> FormatOf(const AnnotateOptions& options);

// Its const methods may be called from any thread, beside the others.
class Destination {
 public:
  // `find_model` is called only if a file or sidecars are to be written.
  static absl::StatusOr<Destination> Open(
      const AnnotateOptions& options, const v1::Settings& settings,
      absl::FunctionRef<absl::StatusOr<v1::ModelInfo>()> find_model);

  bool WasDone(const fs::path& picture) const { return file_ && file_->WasDone(picture); }

  // Writes the picture's sidecar, if there are to be any. A full disk is Fatal.
  absl::Status WriteSidecar(const fs::path& picture, const v1::AnnotateResponse& annotation) const;

  // Writes the picture's row. `stamp` is as in JournalEntry.
  absl::Status Write(const fs::path& picture, std::string stamp,
                     const absl::StatusOr<v1::AnnotateResponse>& annotation);
  absl::Status Flush() { return file_ ? file_->Flush() : absl::OkStatus(); }

 private:
  bool IsExpected(const v1::AnnotateResponse& annotation) const {
    return digest_.empty() || annotation.model_digest() == digest_;
  }

  AnnotateFormat format_ = AnnotateFormat::kTable;
  v1::Settings settings_;
  // Of the model that must give every answer. Empty if any version may.
  std::string digest_;
  Table table_{TableStyle::ForStdout()};
  std::optional<SidecarWriter> sidecars_;
  std::optional<ResultsFile> file_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_DESTINATION_H_
