// FILE.resume: what a results file was made with, and which picture each of its rows is about.
//
// It is text: a first line that names the format, the settings, an empty line, and then a line for
// each row. It only grows, and a later line about the same row replaces an earlier one.
#ifndef TAGBANK_CLIENTS_CLI_JOURNAL_H_
#define TAGBANK_CLIENTS_CLI_JOURNAL_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "clients/cli/append_file.h"

namespace tagbank {

// All that the rows depend on but the pictures, by the names that the user knows.
using RunSettings = std::map<std::string, std::string>;

// A file's size and time, as one word. Empty if it is not a regular file that can be reached.
std::string StampOf(const fs::path& file);

struct JournalEntry {
  // The row's ShortDigest.
  uint64_t row_digest = 0;
  size_t row_bytes = 0;
  // The picture's, before it was read. Empty if it failed.
  std::string stamp;
  std::string picture;
};

class Journal {
 public:
  static fs::path PathFor(const fs::path& results) { return results.string() + ".resume"; }

  // Creates it if need be, and keeps other runs out for as long as it lives.
  static absl::StatusOr<Journal> Open(const fs::path& results);

  // Forgets all.
  absl::Status Restart(const RunSettings& settings);
  // Calls `visit` on each entry. Fails, naming the difference, if it has other settings.
  absl::Status Resume(const RunSettings& settings,
                      absl::FunctionRef<void(const JournalEntry&)> visit);

  void Add(const JournalEntry& entry);
  // Puts the added entries on disk.
  absl::Status Flush();

 private:
  Journal(fs::path results, std::unique_ptr<AppendFile> file)
      : results_(std::move(results)), file_(std::move(file)) {}

  fs::path results_;
  std::unique_ptr<AppendFile> file_;
  std::string unwritten_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_JOURNAL_H_
