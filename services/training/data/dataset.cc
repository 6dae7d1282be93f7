#include "services/training/data/dataset.h"

#include "common/status.h"
#include "services/training/data/formats.h"
#include "services/training/data/layout.h"

namespace tagbank {

absl::StatusOr<Dataset> ReadDataset(const fs::path& path, Purpose /*purpose*/) {
  DatasetBuilder builder;
  RETURN_IF_ERROR(InContext(path.string(), IsFolder(path) ? ReadLabelFolders(path, builder)
                                                          : ReadLabelTable(path, builder)));
  return InContext(path.string(), std::move(builder).Finish());
}

}  // namespace tagbank
