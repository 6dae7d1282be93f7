#include "clients/cli/pull.h"

#include "clients/cli/home.h"
#include "clients/cli/terminal.h"
#include "common/status.h"

namespace tagbank {

absl::Status RunPull(const PullOptions& options) {
  RETURN_IF_ERROR(RepairBackbone(options.from));
  RETURN_IF_ERROR(RepairDefaultModel(options.threads));
  Tell("the backbone and the default model are ready in " + HomeFolder().string());
  return absl::OkStatus();
}

}  // namespace tagbank
