#include "clients/cli/journal.h"

#include <sys/stat.h>

#include <fstream>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/status.h"

namespace tagbank {
namespace {

constexpr std::string_view kFirstLine = "tagbank resume 1\n";

std::optional<JournalEntry> ParseEntry(std::string_view line) {
  const std::vector<std::string_view> fields = absl::StrSplit(line, '\t');
  JournalEntry entry;
  if (fields.size() != 4 || !absl::SimpleHexAtoi(fields[0], &entry.row_digest) ||
      !absl::SimpleAtoi(fields[1], &entry.row_bytes) ||
      !absl::CUnescape(fields[3], &entry.picture)) {
    return std::nullopt;
  }
  entry.stamp = fields[2];
  return entry;
}

// False at the end, and for a last line that was never finished.
bool ReadLine(std::istream& stream, std::string& line) {
  return std::getline(stream, line) && !stream.eof();
}

}  // namespace

std::string StampOf(const fs::path& file) {
  struct stat info = {};
  if (stat(file.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return "";
  // Whole seconds, which copies and file servers keep.
  return absl::StrCat(info.st_size, "@", info.st_mtime);
}

absl::StatusOr<Journal> Journal::Open(const fs::path& results) {
  const fs::path path = PathFor(results);
  ASSIGN_OR_RETURN(auto file, AppendFile::Open(path));
  ASSIGN_OR_RETURN(const bool locked, file->TryLock());
  if (!locked) return absl::AbortedError("another run is writing " + results.string());
  std::string start(kFirstLine.size(), '\0');
  start.resize(std::ifstream(path).read(start.data(), std::ssize(start)).gcount());
  if (!kFirstLine.starts_with(start)) {
    return Invalid(path.string(), " was changed, or is not from this version of tagbank; choose ",
                   "another --out");
  }
  return Journal(results, std::move(file));
}

absl::Status Journal::Restart(const RunSettings& settings) {
  RETURN_IF_ERROR(file_->Truncate(0));
  unwritten_ = kFirstLine;
  for (const auto& [name, value] : settings) {
    absl::StrAppend(&unwritten_, name, "\t", absl::Utf8SafeCEscape(value), "\n");
  }
  unwritten_ += '\n';
  return Flush();
}

absl::Status Journal::Resume(const RunSettings& settings,
                             absl::FunctionRef<void(const JournalEntry&)> visit) {
  std::ifstream stream(PathFor(results_));
  std::string line;
  ReadLine(stream, line);
  RunSettings old;
  while (ReadLine(stream, line) && !line.empty()) old.insert(absl::StrSplit(line, '\t'));
  if (!stream.good()) return Invalid(PathFor(results_).string(), " is cut short");
  for (const auto& [name, value] : settings) {
    const std::string now = absl::Utf8SafeCEscape(value);
    if (old[name] == now) continue;
    return Invalid("it was made with ", name, " \"", old[name], "\", not \"", now, "\"");
  }
  int64_t sound_bytes = stream.tellg();
  while (ReadLine(stream, line)) {
    // A damaged line matters only if its row is there, and that row is then not known.
    if (const std::optional<JournalEntry> entry = ParseEntry(line)) visit(*entry);
    sound_bytes += std::ssize(line) + 1;
  }
  if (stream.bad()) return absl::DataLossError("cannot read " + PathFor(results_).string());
  return file_->Truncate(sound_bytes);
}

void Journal::Add(const JournalEntry& entry) {
  absl::StrAppend(&unwritten_, absl::Hex(entry.row_digest), "\t", entry.row_bytes, "\t",
                  entry.stamp, "\t", absl::CEscape(entry.picture), "\n");
}

absl::Status Journal::Flush() {
  RETURN_IF_ERROR(file_->Append(std::exchange(unwritten_, {})));
  return file_->Sync();
}

}  // namespace tagbank
