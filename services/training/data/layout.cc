#include "services/training/data/layout.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/status.h"
#include "services/training/data/text.h"
#include "services/training/walk/picture_walk.h"
#include "services/training/walk/skipped_names.h"

namespace tagbank {
namespace {

// The best first. "trainval" is the last resort, so that "val" stays unseen where it can.
constexpr auto kTrainingWords = std::to_array<std::string_view>({"train", "training", "trainval"});
constexpr auto kEvaluationWords = std::to_array<std::string_view>(
    {"test", "testing", "val", "valid", "validation", "eval", "dev"});

std::vector<std::string> WordsOf(std::string_view name) {
  return absl::StrSplit(absl::AsciiStrToLower(name), absl::ByAnyChar(" ._-0123456789"),
                        absl::SkipEmpty());
}

std::vector<fs::path> List(const fs::path& folder,
                           absl::FunctionRef<bool(const fs::path&)> wanted) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
       entry != fs::directory_iterator(); entry.increment(error)) {
    const fs::path name = entry->path().filename();
    if (!IsSkippedName(name.native()) && wanted(entry->path())) paths.push_back(folder / name);
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool HasExtension(const fs::path& path, std::string_view extension) {
  return absl::EndsWithIgnoreCase(path.native(), extension);
}

std::vector<fs::path> Subfolders(const fs::path& folder) { return List(folder, IsFolder); }

std::vector<fs::path> FilesIn(const fs::path& folder, std::string_view extension) {
  return List(folder,
              [&](const fs::path& path) { return HasExtension(path, extension) && IsFile(path); });
}

absl::Status ForEachPicture(const fs::path& folder, DatasetBuilder& builder,
                            absl::FunctionRef<absl::Status(const fs::path&)> visit) {
  PictureWalk walk({folder.empty() ? "." : folder.string()});
  while (const std::optional<WalkEntry> entry = walk.Next()) {
    if (entry->status.ok()) {
      RETURN_IF_ERROR(visit(entry->path));
    } else {
      builder.Tally("left out", entry->status.message());
    }
  }
  return absl::OkStatus();
}

fs::path PortablePath(std::string_view text) { return absl::StrReplaceAll(text, {{"\\", "/"}}); }

bool IsPartName(std::string_view name) {
  const std::vector<std::string> words = WordsOf(name);
  return words.size() == 1 && (std::ranges::count(kTrainingWords, words[0]) > 0 ||
                               std::ranges::count(kEvaluationWords, words[0]) > 0);
}

std::optional<size_t> ChoosePart(absl::Span<const std::string> names, Purpose purpose) {
  for (const std::string_view word : purpose == Purpose::kTraining
                                         ? absl::MakeConstSpan(kTrainingWords)
                                         : absl::MakeConstSpan(kEvaluationWords)) {
    std::vector<size_t> matches;
    for (size_t i = 0; i < names.size(); ++i) {
      if (std::ranges::count(WordsOf(names[i]), word) > 0) matches.push_back(i);
    }
    if (matches.size() == 1) return matches[0];
    if (!matches.empty()) break;
  }
  return std::nullopt;
}

absl::StatusOr<fs::path> RequirePart(absl::Span<const fs::path> parts, Purpose purpose,
                                     DatasetBuilder& builder) {
  std::vector<std::string> names;
  for (const fs::path& part : parts) names.push_back(part.filename());
  if (const std::optional<size_t> chosen = ChoosePart(names, purpose)) {
    builder.Note(absl::StrCat("read the part ", Quoted(names[*chosen])));
    return parts[*chosen];
  }
  names.resize(std::min<size_t>(names.size(), 10));
  for (std::string& name : names) name = Quoted(name);
  return Invalid("found no single part for ",
                 purpose == Purpose::kTraining ? "training" : "evaluation", " among ",
                 absl::StrJoin(names, ", "), "; give the path of the one to read");
}

}  // namespace tagbank
