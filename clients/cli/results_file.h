// `annotate --out FILE`: a row for each picture, which a later run takes up where this one stopped.
//
// A row is on disk in the journal before it is in the file. So after any crash each whole row is
// known by its digest, whatever its format, and a row that is not known is someone else's work.
#ifndef TAGBANK_CLIENTS_CLI_RESULTS_FILE_H_
#define TAGBANK_CLIENTS_CLI_RESULTS_FILE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "clients/cli/append_file.h"
#include "clients/cli/journal.h"

namespace tagbank {

struct RowLayout {
  // The file's first line, if it has one that is about no picture.
  std::string_view header;
  // Whether a line break between double quotes is part of a row.
  bool quoted_breaks = false;
  // How a file with anything in it starts.
  std::string_view opening;
};

class ResultsFile {
 public:
  // Takes out the rows of pictures that failed or have changed since, and a torn last row. Fails,
  // and leaves the file as it is, if it holds anything but rows made with these settings.
  static absl::StatusOr<ResultsFile> Open(const fs::path& path, const RowLayout& layout,
                                          const RunSettings& settings);

  // What a row calls the picture: an absolute path stays one, and another starts from the file's
  // folder, which is where readers look for it.
  std::string NameOf(const fs::path& picture) const;

  // Whether an earlier run made its row. It may be called while another thread adds rows.
  bool WasDone(const fs::path& picture) const { return done_.contains(KeyOf(NameOf(picture))); }

  // Adds the row, unless this run gave the picture one. `stamp` is as in JournalEntry. Rows are
  // written about once a second, and by Flush.
  absl::Status Add(const fs::path& picture, std::string stamp, std::string_view row);
  absl::Status Flush();

 private:
  ResultsFile(const fs::path& path, Journal journal);

  uint64_t KeyOf(const fs::path& name) const;
  absl::Status Resume(const RowLayout& layout, const RunSettings& settings);

  fs::path path_;
  fs::path folder_;
  fs::path working_folder_;
  Journal journal_;
  std::unique_ptr<AppendFile> file_;
  absl::flat_hash_set<uint64_t> done_;
  absl::flat_hash_set<uint64_t> added_;
  std::string unwritten_;
  absl::Time flushed_at_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_RESULTS_FILE_H_
