// What the commands that learn from pictures, or measure on them, work with.
#ifndef TAGBANK_CLIENTS_CLI_WORKSHOP_H_
#define TAGBANK_CLIENTS_CLI_WORKSHOP_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "clients/cli/progress.h"
#include "clients/cli/workshop_options.h"
#include "common/rules.h"
#include "common/worker_pool.h"
#include "services/training/data/dataset.h"
#include "services/training/examples/feature_cache.h"
#include "services/training/examples/reporter.h"

namespace tagbank {

// Shows notes and a progress bar on stderr.
class TerminalReporter final : public Reporter {
 public:
  void Note(std::string_view message) override;
  void Begin(const std::string& title, const std::string& unit, int64_t total) override;
  void Advance() override { progress_->Advance(); }
  // Erases the bar. Call it before printing results.
  void End() { progress_.reset(); }

 private:
  std::optional<Progress> progress_;
};

struct Workshop {
  // Fetches the backbone if need be.
  static absl::StatusOr<std::unique_ptr<Workshop>> Open(const WorkshopOptions& options,
                                                        bool needs_backbone);

  Workshop(const fs::path& cache_folder, Precision precision, int threads)
      : cache(cache_folder, precision), pool(threads) {}

  FeatureCache cache;
  WorkerPool pool;
  TerminalReporter reporter;
};

// ReadDataset, with its notes told to the user.
absl::StatusOr<Dataset> OpenDataset(const std::string& path, Purpose purpose);

// Those of --rules, if it names a file, with the mode of --reasoning.
absl::StatusOr<Rules> UserRules(const std::string& file, std::optional<ReasoningMode> mode);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_WORKSHOP_H_
