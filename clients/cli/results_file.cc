#include "clients/cli/results_file.h"

#include <algorithm>
#include <fstream>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "clients/cli/terminal.h"
#include "common/sha256.h"
#include "common/status.h"

namespace tagbank {
namespace {

constexpr absl::Duration kFlushInterval = absl::Seconds(1);
constexpr size_t kFlushBytes = 1 << 20;

// Calls `visit` on each whole row, and returns what follows the last one. Rows come as we wrote
// them, also if an editor has added a byte order mark or carriage returns.
absl::StatusOr<std::string> ForEachRow(const fs::path& path, const RowLayout& layout,
                                       absl::FunctionRef<absl::Status(std::string_view)> visit) {
  std::ifstream stream(path);
  std::string row;
  int64_t quotes = 0;
  bool first = true;
  for (std::string line; std::getline(stream, line);) {
    row += std::exchange(first, false) ? absl::StripPrefix(line, "\uFEFF") : line;
    if (stream.eof()) break;
    row += '\n';
    if (layout.quoted_breaks) quotes += std::ranges::count(line, '"');
    if (quotes % 2 == 1) continue;
    if (row.ends_with("\r\n")) row.erase(row.size() - 2, 1);
    RETURN_IF_ERROR(visit(row));
    row.clear();
  }
  if (!stream.eof()) return absl::DataLossError("it cannot be read");
  return row;
}

// Replaces the file, in one step, by its header and the rows that `keep` marks.
absl::Status Rewrite(const fs::path& path, const RowLayout& layout, const std::vector<bool>& keep) {
  // Only the journal's holder uses this name, so what a killed run left is taken over.
  const fs::path scratch = path.parent_path() / ("." + path.filename().string() + ".part");
  ASSIGN_OR_RETURN(const auto file, AppendFile::Open(scratch));
  std::error_code error;
  const absl::Cleanup remover = [&] { fs::remove(scratch, error); };
  RETURN_IF_ERROR(file->Truncate(0));
  fs::permissions(scratch, fs::status(path, error).permissions(), error);
  std::string rows(layout.header);
  size_t index = 0;
  const auto copy = [&](std::string_view row) {
    if (index < keep.size() && keep[index]) rows += row;
    ++index;
    return rows.size() < kFlushBytes ? absl::OkStatus() : file->Append(std::exchange(rows, {}));
  };
  RETURN_IF_ERROR(ForEachRow(path, layout, copy).status());
  RETURN_IF_ERROR(file->Append(rows));
  RETURN_IF_ERROR(file->Sync());
  fs::rename(scratch, path, error);
  return error ? absl::ErrnoToStatus(error.value(), "cannot replace it") : absl::OkStatus();
}

absl::Status Changed(int64_t line) {
  return Invalid("line ", line, " is not as tagbank wrote it: the file was edited, or saved again ",
                 "with other quotes, separators or encoding");
}

bool HasRows(const fs::path& path, const RowLayout& layout) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return false;
  const absl::StatusOr<std::string> bytes = ReadFile(path, layout.header.size());
  return !bytes.ok() || (!bytes->empty() && *bytes != layout.header);
}

}  // namespace

absl::StatusOr<ResultsFile> ResultsFile::Open(const fs::path& path, const RowLayout& layout,
                                              const RunSettings& settings) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot write " + path.string());
  if (!real.has_filename() || (fs::exists(path, error) && !fs::is_regular_file(path, error))) {
    return Invalid("cannot write ", path.string(), ": it must name a regular file");
  }
  if (HasRows(real, layout) && !fs::exists(Journal::PathFor(real), error)) {
    return Invalid(path.string(), " exists, and without ", Journal::PathFor(path).string(),
                   " it is not known to be tagbank's; delete it, or choose another --out");
  }
  ASSIGN_OR_RETURN(Journal journal, Journal::Open(real));
  ResultsFile results(real, std::move(journal));
  if (HasRows(real, layout)) {
    if (const absl::Status status = results.Resume(layout, settings); !status.ok()) {
      return Invalid("cannot resume ", path.string(), ": ", status.message(),
                     absl::IsInvalidArgument(status) ? "; delete it, or choose another --out" : "");
    }
    return results;
  }
  RETURN_IF_ERROR(results.journal_.Restart(settings));
  ASSIGN_OR_RETURN(results.file_, AppendFile::Open(real));
  RETURN_IF_ERROR(results.file_->Truncate(0));
  RETURN_IF_ERROR(results.file_->Append(layout.header));
  return results;
}

ResultsFile::ResultsFile(const fs::path& path, Journal journal)
    : path_(path), folder_(path.parent_path()), journal_(std::move(journal)) {
  std::error_code ignored;  // Then no relative path can be read either.
  working_folder_ = fs::current_path(ignored);
}

absl::Status ResultsFile::Resume(const RowLayout& layout, const RunSettings& settings) {
  struct Known {
    uint64_t key = 0;
    uint32_t bytes = 0;
    bool holds = false;
    bool seen = false;
  };
  absl::flat_hash_map<uint64_t, Known> known;
  RETURN_IF_ERROR(journal_.Resume(settings, [&](const JournalEntry& entry) {
    // A picture that is gone keeps its row: its disk may only be unplugged.
    const std::string stamp = StampOf(folder_ / entry.picture);
    known[entry.row_digest] = {
        .key = KeyOf(entry.picture),
        .bytes = static_cast<uint32_t>(entry.row_bytes),
        .holds = !entry.stamp.empty() && (stamp.empty() || stamp == entry.stamp)};
  }));

  std::vector<bool> keep;
  bool in_order = true;
  int64_t line = 1;
  int64_t whole_bytes = 0;
  const auto judge = [&](std::string_view row) {
    const bool is_header = row == layout.header;
    bool kept = false;
    if (!is_header && row != "\n") {
      const auto found = known.find(ShortDigest(row));
      if (found == known.end()) return Changed(line);
      found->second.seen = true;
      kept = found->second.holds && done_.insert(found->second.key).second;
    }
    in_order &= keep.empty() && !layout.header.empty() ? is_header : kept;
    keep.push_back(kept);
    line += std::ranges::count(row, '\n');
    whole_bytes += std::ssize(row);
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(std::string tail, ForEachRow(path_, layout, judge));

  tail.erase(tail.find_last_not_of('\0') + 1);  // A power cut can leave zeros.
  if (!tail.empty()) {
    const bool starts_well = layout.opening.starts_with(tail.substr(0, layout.opening.size()));
    const bool is_part =
        layout.header.starts_with(tail) || std::ranges::any_of(known, [&](const auto& row) {
          return !row.second.seen && tail.size() < row.second.bytes;
        });
    if (!is_part || (keep.empty() && !starts_well)) return Changed(line);
    Tell(absl::StrCat("dropping the unfinished line ", line, " of ", path_.string()));
  }
  std::error_code error;
  if (!in_order || keep.empty() || std::cmp_not_equal(fs::file_size(path_, error), whole_bytes)) {
    RETURN_IF_ERROR(Rewrite(path_, layout, keep));
  }
  ASSIGN_OR_RETURN(file_, AppendFile::Open(path_));
  return absl::OkStatus();
}

std::string ResultsFile::NameOf(const fs::path& picture) const {
  fs::path whole = working_folder_ / picture;
  // After a link, ".." is not the folder that the text suggests.
  if (std::ranges::count(picture, "..") > 0) {
    std::error_code error;
    const fs::path folder = fs::canonical(whole.parent_path(), error);
    if (!error) whole = folder / whole.filename();
  }
  whole = whole.lexically_normal();
  return picture.is_absolute() ? whole : whole.lexically_relative(folder_);
}

uint64_t ResultsFile::KeyOf(const fs::path& name) const {
  return absl::HashOf((folder_ / name).lexically_normal().native());
}

absl::Status ResultsFile::Add(const fs::path& picture, std::string stamp, std::string_view row) {
  std::string name = NameOf(picture);
  if (!added_.insert(KeyOf(name)).second) return absl::OkStatus();
  journal_.Add({.row_digest = ShortDigest(row),
                .row_bytes = row.size(),
                .stamp = std::move(stamp),
                .picture = std::move(name)});
  unwritten_ += row;
  const bool due = unwritten_.size() >= kFlushBytes || absl::Now() - flushed_at_ >= kFlushInterval;
  return due ? Flush() : absl::OkStatus();
}

absl::Status ResultsFile::Flush() {
  if (unwritten_.empty()) return absl::OkStatus();
  const std::string rows = std::exchange(unwritten_, {});
  RETURN_IF_ERROR(journal_.Flush());
  RETURN_IF_ERROR(file_->Append(rows));
  flushed_at_ = absl::Now();
  return file_->Sync();
}

}  // namespace tagbank
