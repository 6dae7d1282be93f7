#include "clients/cli/publish.h"

#include <memory>

#include "clients/cli/home.h"
#include "clients/cli/server.h"
#include "clients/cli/terminal.h"
#include "common/model_folder.h"
#include "common/status.h"

namespace tagbank {
namespace {

absl::StatusOr<std::shared_ptr<const Model>> LoadServable(const fs::path& folder) {
  ASSIGN_OR_RETURN(Model loaded, LoadModel(folder));
  auto model = std::make_shared<const Model>(std::move(loaded));
  RETURN_IF_ERROR(CheckServable(model));
  return model;
}

}  // namespace

absl::Status RunPublish(const PublishOptions& options) {
  if (!IsFolderName(options.name)) {
    return Invalid("\"", options.name, "\" cannot be a model's name, which has no \"/\" and does ",
                   "not start with \".\"");
  }
  ASSIGN_OR_RETURN(const fs::path root, ModelsRoot(options.models));
  const fs::path target = root / options.name;
  std::error_code ignored;
  if (fs::is_symlink(target, ignored)) {
    return Invalid(target.string(), " is a link, and the version that it leads to would be lost");
  }
  ASSIGN_OR_RETURN(const auto model, InContext(options.source, LoadServable(options.source)));

  // A deployment publishes at each upgrade, and on NFS a swap hides the folder for a moment.
  const absl::StatusOr<Model> before = LoadModel(target);
  if (before.ok() && before->digest == model->digest) {
    Tell(absl::StrCat(target.string(), " is this version already"));
    return absl::OkStatus();
  }
  std::string training;
  if (const fs::path file = fs::path(options.source) / kTrainingFile; fs::exists(file, ignored)) {
    ASSIGN_OR_RETURN(training, ReadFile(file));
  }
  RETURN_IF_ERROR(SaveModel(*model, target, training));
  Tell(absl::StrCat("published ", options.source, " as ", target.string()));
  return absl::OkStatus();
}

}  // namespace tagbank
