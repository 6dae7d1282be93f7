// Finds the pictures among the files and folders that a user names.
#ifndef TAGBANK_SERVICES_TRAINING_WALK_PICTURE_WALK_H_
#define TAGBANK_SERVICES_TRAINING_WALK_PICTURE_WALK_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "common/files.h"

namespace tagbank {

// A file to be read as a picture, or a path that could not be looked into, with the reason.
struct WalkEntry {
  fs::path path;
  absl::Status status;
};

// Yields the named paths in their order, with each folder replaced by the pictures under it, depth
// first and sorted by the bytes of their names. Only the open folders' listings are in memory.
//
// A path named outright is never skipped. In a folder, a picture is a regular file that starts as
// one or is named as one, so that a damaged photo gets its error. Hidden names and the folders that
// file servers keep for themselves are skipped. Links are followed, but under one named path each
// folder is entered once.
class PictureWalk {
 public:
  explicit PictureWalk(const std::vector<std::string>& paths);

  // Empty at the end.
  std::optional<WalkEntry> Next();

 private:
  struct Listing {
    fs::path folder;
    std::vector<std::string> names;  // Those still to visit, the next one last.
  };

  std::optional<WalkEntry> Visit(const fs::path& path, bool named);
  absl::Status Enter(const fs::path& folder);

  std::vector<Listing> open_;  // The named paths, and then each folder on the way down.
  absl::flat_hash_set<std::pair<dev_t, ino_t>> entered_;
};

// NOT_FOUND if a walk of `paths` would yield nothing.
absl::Status RequirePictures(const std::vector<std::string>& paths);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_WALK_PICTURE_WALK_H_
