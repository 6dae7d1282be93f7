#include "clients/cli/workshop.h"

#include "clients/cli/home.h"
#include "clients/cli/terminal.h"
#include "common/status.h"

namespace tagbank {

void TerminalReporter::Note(std::string_view message) {
  const auto tell = [&] {
    Tell(message);
    return absl::OkStatus();
  };
  (progress_ ? progress_->Aside(tell) : tell()).IgnoreError();
}

void TerminalReporter::Begin(const std::string& title, const std::string& unit, int64_t total) {
  progress_.emplace(title, unit, Progress::InLogs::kEachTenth);
  progress_->SetTotal(total);
  progress_->SetDone(0);
}

absl::StatusOr<std::unique_ptr<Workshop>> Workshop::Open(const WorkshopOptions& options,
                                                         bool needs_backbone) {
  ASSIGN_OR_RETURN(const Precision precision, ResolvePrecision(options.precision));
  if (needs_backbone) RETURN_IF_ERROR(EnsureBackbone());
  fs::path folder = options.cache;
  if (folder.empty() && !options.no_cache) folder = DefaultCacheFolder();
  return std::make_unique<Workshop>(folder, precision, options.threads);
}

absl::StatusOr<Dataset> OpenDataset(const std::string& path, Purpose purpose) {
  ASSIGN_OR_RETURN(Dataset dataset, ReadDataset(path, purpose));
  for (const std::string& note : dataset.notes) Tell(note);
  return dataset;
}

absl::StatusOr<Rules> UserRules(const std::string& file, std::optional<ReasoningMode> mode) {
  Rules rules;
  if (!file.empty()) {
    ASSIGN_OR_RETURN(rules, ReadRulesFile(file));
  }
  if (mode) rules.mode = mode;
  return rules;
}

}  // namespace tagbank
