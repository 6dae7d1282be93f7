// A folder for each label.
#include <string>

#include "absl/container/flat_hash_map.h"
#include "common/label_index.h"
#include "common/status.h"
#include "services/training/data/formats.h"
#include "services/training/data/layout.h"
#include "services/training/data/text.h"

namespace tagbank {

absl::Status ReadLabelFolders(const fs::path& root, DatasetBuilder& builder) {
  struct Folder {
    std::string name;
    std::vector<int> images;
  };
  std::vector<Folder> folders;
  RETURN_IF_ERROR(ForEachPicture(root, builder, [&](const fs::path& picture) {
    const fs::path inside = picture.lexically_relative(root);
    if (!inside.has_parent_path()) {
      builder.Tally("pictures in no label's folder, left out", Quoted(inside.native()));
      return absl::OkStatus();
    }
    const std::string name = *inside.begin();
    if (folders.empty() || folders.back().name != name) folders.push_back({name, {}});
    ASSIGN_OR_RETURN(folders.back().images.emplace_back(), builder.AddImage(picture));
    return absl::OkStatus();
  }));
  if (folders.empty()) {
    return Invalid("found no subfolder with pictures; expected one for each label, photos with ",
                   "keywords of your own, or a data set in CSV, COCO, Pascal VOC or YOLO form");
  }

  absl::flat_hash_map<std::string, std::string> names_by_key;
  for (const Folder& folder : folders) names_by_key.try_emplace(LabelKey(folder.name), folder.name);
  for (const Folder& folder : folders) {
    const std::string key = LabelKey(folder.name);
    const auto negated =
        key.starts_with("not ") ? names_by_key.find(key.substr(4)) : names_by_key.end();
    const bool counter = negated != names_by_key.end();
    ASSIGN_OR_RETURN(const int label, builder.AddLabel(counter ? negated->second : folder.name));
    if (counter) builder.Tally("folders of counter-examples", Quoted(folder.name));
    for (const int image : folder.images) {
      builder.Mark(image, label, counter ? kAbsent : kPresent);
      if (counter) builder.LeaveRestUnknown(image);
    }
  }
  for (const fs::path& folder : Subfolders(root)) {
    const std::string name = folder.filename();
    if (!names_by_key.contains(LabelKey(name))) builder.Tally("folders left out", Quoted(name));
  }
  return absl::OkStatus();
}

}  // namespace tagbank
