#include "clients/cli/base_models.h"

#include "clients/cli/home.h"
#include "common/status.h"
#include "services/features/extractor.h"

namespace tagbank {

absl::StatusOr<BaseModel> BaseModels::Open(const std::string& name_or_folder) {
  if (const auto found = opened_.find(name_or_folder); found != opened_.end()) return found->second;
  ASSIGN_OR_RETURN(const LocalModel local, FindModel(name_or_folder, threads_));
  ASSIGN_OR_RETURN(const auto model, OpenModel(local));
  RETURN_IF_ERROR(Extractor::For(model).status());
  return opened_[name_or_folder] = {.model = model, .folder = FolderOf(local)};
}

}  // namespace tagbank
