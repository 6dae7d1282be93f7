// Finding one's way in a data set's folders.
#ifndef TAGBANK_SERVICES_TRAINING_DATA_LAYOUT_H_
#define TAGBANK_SERVICES_TRAINING_DATA_LAYOUT_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "services/training/data/builder.h"

namespace tagbank {

// These three are false for a path that cannot be looked at.
bool IsFile(const fs::path& path);
bool IsFolder(const fs::path& path);
// `extension` has its dot. Letter case is ignored.
bool HasExtension(const fs::path& path, std::string_view extension);

// What a folder holds, sorted, without what IsSkippedName skips. Empty if it cannot be read.
std::vector<fs::path> Subfolders(const fs::path& folder);
std::vector<fs::path> FilesIn(const fs::path& folder, std::string_view extension);

// The pictures at any depth under `folder`. What cannot be read is noted in `builder`.
absl::Status ForEachPicture(const fs::path& folder, DatasetBuilder& builder,
                            absl::FunctionRef<absl::Status(const fs::path&)> visit);

// A path that may have been written on Windows.
fs::path PortablePath(std::string_view text);

// Whether `name` is that of a part: train, val, test and the like, perhaps with a year.
bool IsPartName(std::string_view name);

// The index of the name that suits `purpose` best, going by the words in it: "train" for training;
// "test", or else "val", for evaluation. Empty if none does, or two do equally.
std::optional<size_t> ChoosePart(absl::Span<const std::string> names, Purpose purpose);

// As ChoosePart, by file name. The choice is noted; an error lists the `parts`.
absl::StatusOr<fs::path> RequirePart(absl::Span<const fs::path> parts, Purpose purpose,
                                     DatasetBuilder& builder);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DATA_LAYOUT_H_
