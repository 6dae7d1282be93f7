#include "clients/cli/destination.h"

#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "clients/cli/fatal.h"
#include "clients/cli/precision_names.h"
#include "clients/cli/rows.h"
#include "clients/cli/terminal.h"
#include "common/name_in.h"
#include "common/sha256.h"
#include "common/status.h"

namespace tagbank {
namespace {

constexpr RowLayout kCsvLayout = {
    .header = kCsvHeader, .quoted_breaks = true, .opening = kCsvHeader};
constexpr RowLayout kJsonLayout = {.header = "", .opening = R"({"path":")"};

RunSettings SettingsOfRun(const AnnotateOptions& options, AnnotateFormat format,
                          const v1::Settings& settings, const v1::ModelInfo& model) {
  const auto flag = [](bool given) { return given ? "on" : "off"; };
  std::map<bool, std::string> known;
  for (const auto& [label, present] : std::map(settings.known().begin(), settings.known().end())) {
    absl::StrAppend(&known[present], known[present].empty() ? "" : ",", label);
  }
  const std::string& rules = settings.rules();
  return {
      {"--absent", known[false]},
      {"--all", flag(options.all)},
      {"--explain", flag(options.explain)},
      {"--format", NameIn(AnnotateFormatNames(), format)},
      {"--max-labels", options.max_labels == 0 ? "" : absl::StrCat(options.max_labels)},
      {"--model", model.name()},
      {"--only", absl::StrJoin(settings.only(), ",")},
      {"--precision", NameIn(PrecisionNames(), options.precision)},
      {"--present", known[true]},
      {"--reasoning", options.reasoning ? NameIn(ReasoningModeNames(), *options.reasoning) : ""},
      {"--rules", rules.empty() ? "" : Sha256().Add(rules).Finish().substr(0, 16)},
      {"--shard", absl::StrCat(options.shard.index, "/", options.shard.count)},
      {"--short-names", flag(options.short_names)},
      {"the model's version", model.digest()},
  };
}

absl::StatusOr<AnnotateFormat> FormatOfFile(const fs::path& file) {
  const std::string extension = absl::AsciiStrToLower(file.extension().string());
  if (extension == ".csv") return AnnotateFormat::kCsv;
  if (extension == ".jsonl" || extension == ".ndjson") return AnnotateFormat::kJsonl;
  return Invalid("--out ", file.string(), " ends in neither .csv nor .jsonl; give a --format");
}

}  // namespace

absl::StatusOr<AnnotateFormat> FormatOf(const AnnotateOptions& options) {
  AnnotateFormat format = options.format.value_or(AnnotateFormat::kTable);
  if (!options.out.empty() && !options.format) {
    ASSIGN_OR_RETURN(format, FormatOfFile(options.out));
  }
  if (!options.out.empty() && format == AnnotateFormat::kTable) {
    return Invalid("a table cannot be resumed; with --out, use --format csv, jsonl or xmp");
  }
  if (options.explain && format == AnnotateFormat::kCsv) {
    return Invalid("CSV has no place for --explain; use --format jsonl");
  }
  if (options.short_names && format != AnnotateFormat::kXmp) {
    return Invalid("--short-names needs --format xmp");
  }
  return format;
}

absl::StatusOr<Destination> Destination::Open(
    const AnnotateOptions& options, const v1::Settings& settings,
    absl::FunctionRef<absl::StatusOr<v1::ModelInfo>()> find_model) {
  Destination destination;
  ASSIGN_OR_RETURN(const AnnotateFormat format, FormatOf(options));
  destination.format_ = format;
  destination.settings_ = settings;
  if (options.out.empty() && format != AnnotateFormat::kXmp) {
    if (format == AnnotateFormat::kCsv) RETURN_IF_ERROR(Print(kCsvHeader));
    return destination;
  }
  ASSIGN_OR_RETURN(const v1::ModelInfo model, find_model());
  destination.digest_ = model.digest();
  if (format == AnnotateFormat::kXmp) {
    const SidecarOptions how = {.short_names = options.short_names,
                                .only_listed = !options.only.empty()};
    ASSIGN_OR_RETURN(destination.sidecars_, SidecarWriter::For(model, settings.rules(), how));
  }
  if (!options.out.empty()) {
    const RowLayout& layout = format == AnnotateFormat::kCsv ? kCsvLayout : kJsonLayout;
    ASSIGN_OR_RETURN(
        destination.file_,
        ResultsFile::Open(options.out, layout, SettingsOfRun(options, format, settings, model)));
  }
  return destination;
}

absl::Status Destination::WriteSidecar(const fs::path& picture,
                                       const v1::AnnotateResponse& annotation) const {
  // Write ends the run on an answer that is not expected.
  if (!sidecars_ || !IsExpected(annotation)) return absl::OkStatus();
  const absl::Status status = sidecars_->Write(picture, annotation);
  return absl::IsResourceExhausted(status) ? Fatal(status) : status;
}

absl::Status Destination::Write(const fs::path& picture, std::string stamp,
                                const absl::StatusOr<v1::AnnotateResponse>& annotation) {
  if (annotation.ok() && !IsExpected(*annotation)) {
    return absl::AbortedError(absl::StrCat("the model changed during the run, from version ",
                                           digest_, " to ", annotation->model_digest(),
                                           "; stopping, so as not to mix their labels"));
  }
  const std::string name = file_ ? file_->NameOf(picture) : picture.string();
  std::string row;
  if (format_ == AnnotateFormat::kCsv) {
    row = CsvRowOf(name, annotation, settings_);
  } else if (format_ == AnnotateFormat::kJsonl || file_) {
    row = JsonRowOf(name, annotation);
  } else {
    row = table_.Row(name, annotation);
  }
  if (!file_) return Print(row);
  if (!annotation.ok()) Tell(InContext(picture.native(), annotation.status()).message());
  return file_->Add(picture, std::move(stamp), row);
}

}  // namespace tagbank
