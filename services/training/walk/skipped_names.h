// What a folder may hold that is not the user's own.
#ifndef TAGBANK_SERVICES_TRAINING_WALK_SKIPPED_NAMES_H_
#define TAGBANK_SERVICES_TRAINING_WALK_SKIPPED_NAMES_H_

#include <algorithm>
#include <array>
#include <string_view>

namespace tagbank {

// Hidden names, and the folders in which Synology, QNAP, Windows and fsck keep thumbnails,
// snapshots and deleted files.
inline bool IsSkippedName(std::string_view name) {
  constexpr auto kSystemFolders = std::to_array<std::string_view>(
      {"@eaDir", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "$RECYCLE.BIN",
       "System Volume Information", "lost+found"});
  return name.starts_with('.') || std::ranges::count(kSystemFolders, name) > 0;
}

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_WALK_SKIPPED_NAMES_H_
