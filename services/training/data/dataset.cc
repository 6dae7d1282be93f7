#include "services/training/data/dataset.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "services/features/image/format.h"
#include "services/training/data/formats.h"
#include "services/training/data/layout.h"
#include "services/training/data/text.h"
#include "services/training/walk/picture_walk.h"

namespace tagbank {
namespace {

// Folders that hold the pictures of a table or a COCO file, whatever they show.
constexpr auto kStoreNames = std::to_array<std::string_view>(
    {"images", "image", "img", "imgs", "photos", "pictures", "data", "jpegimages"});

bool IsPart(const fs::path& folder) { return IsPartName(folder.filename().native()); }

bool AreParts(const std::vector<fs::path>& folders) {
  return !folders.empty() && std::ranges::all_of(folders, IsPart);
}

bool IsPartOrStore(const fs::path& folder) {
  return IsPart(folder) ||
         std::ranges::count(kStoreNames, absl::AsciiStrToLower(folder.filename().native())) > 0;
}

// The subfolders with pictures.
std::vector<fs::path> PictureFolders(const fs::path& root) {
  std::vector<fs::path> folders = Subfolders(root);
  std::erase_if(folders, [](const fs::path& folder) { return !RequirePictures({folder}).ok(); });
  return folders;
}

// The COCO files of a folder, or else its tables.
std::vector<fs::path> LabelFiles(const fs::path& root) {
  std::vector<fs::path> files = FilesIn(root / "annotations", ".json");
  const auto of_objects = [](const fs::path& file) {
    return file.filename().native().starts_with("instances");
  };
  if (std::ranges::any_of(files, of_objects)) std::erase_if(files, std::not_fn(of_objects));
  for (const char* extension : {".csv", ".tsv", ".json"}) {
    if (files.empty()) files = FilesIn(root, extension);
  }
  return files;
}

// Whether the name says that the file is for the other purpose, as test.csv is not for training.
bool NamesOtherPart(const fs::path& file, Purpose purpose) {
  const Purpose other = purpose == Purpose::kTraining ? Purpose::kEvaluation : Purpose::kTraining;
  const std::string name = file.filename();
  return ChoosePart({name}, other) && !ChoosePart({name}, purpose);
}

absl::Status ReadOneFile(const fs::path& file, Purpose purpose, DatasetBuilder& builder) {
  if (HasExtension(file, ".json")) return ReadCoco(file, builder);
  if (HasExtension(file, ".xml")) return ReadVoc(file, purpose, builder);
  if (HasExtension(file, ".yaml") || HasExtension(file, ".yml")) {
    return ReadYolo(file, purpose, builder);
  }
  if (HasPictureExtension(file)) {
    return Invalid("this is one picture; give a folder that has a subfolder for each label");
  }
  for (const char* extension : {".xlsx", ".xls", ".ods", ".numbers"}) {
    if (HasExtension(file, extension)) return Invalid("save the spreadsheet as CSV in UTF-8");
  }
  for (const char* extension : {".zip", ".tar", ".gz", ".tgz", ".7z"}) {
    if (HasExtension(file, extension)) return Invalid("unpack the archive, and give its folder");
  }
  if (!HasExtension(file, ".txt")) return ReadLabelTable(file, builder);

  const fs::path folder = fs::absolute(file).parent_path();
  if (folder.parent_path().filename() == "ImageSets") return ReadVoc(file, purpose, builder);
  if (file.filename() == "classes.txt" && IsFolder(folder / "labels")) {
    return ReadYolo(folder, purpose, builder);
  }
  // Spreadsheets save tables with tabs as .txt.
  absl::Status status = ReadLabelTable(file, builder);
  if (!absl::IsInvalidArgument(status)) return status;
  return Invalid(status.message(), ". ", WordsAreNotData().message());
}

// `within_part` is set once a part has been chosen: there, "train" can only be a label.
absl::Status ReadFolder(const fs::path& root, Purpose purpose, bool within_part,
                        DatasetBuilder& builder) {
  if (IsYoloFolder(root)) return ReadYolo(root, purpose, builder);
  if (IsVocFolder(root)) return ReadVoc(root, purpose, builder);
  const std::vector<fs::path> folders = PictureFolders(root);
  if (folders.size() == 1 && IsFolder(folders[0] / "JPEGImages")) {  // As in VOCdevkit.
    return ReadVoc(folders[0], purpose, builder);
  }
  const bool is_split = !within_part && AreParts(folders);
  const bool parts_have_labels = is_split && !PictureFolders(folders[0]).empty();
  if (const std::vector<fs::path> files = LabelFiles(root);
      !files.empty() && !parts_have_labels && std::ranges::all_of(folders, IsPartOrStore)) {
    fs::path file = files[0];
    if (files.size() > 1 || (!within_part && NamesOtherPart(file, purpose))) {
      ASSIGN_OR_RETURN(file, RequirePart(files, purpose, builder));
    } else {
      builder.Note(absl::StrCat("labels are from ", Quoted(file.filename().native())));
    }
    return InContext(file.filename().string(), ReadOneFile(file, purpose, builder));
  }
  if (is_split) {
    ASSIGN_OR_RETURN(const fs::path part, RequirePart(folders, purpose, builder));
    return InContext(part.filename().string(), ReadFolder(part, purpose, true, builder));
  }
  if (!within_part && std::ranges::count_if(folders, IsPart) > 1) {
    builder.Note("folders named like parts are read as labels, since there are other folders too");
  }
  return ReadKeywordsOrLabelFolders(root, builder);
}

// A folder whose form the user has named. It may still be split into parts.
absl::Status ReadFolderWith(decltype(ReadKeywords) read, const fs::path& root, Purpose purpose,
                            DatasetBuilder& builder) {
  if (!IsFolder(root)) return Invalid("there is no such folder");
  const std::vector<fs::path> folders = PictureFolders(root);
  if (!AreParts(folders)) return read(root, builder);
  ASSIGN_OR_RETURN(const fs::path part, RequirePart(folders, purpose, builder));
  return InContext(part.filename().string(), read(part, builder));
}

absl::Status ReadPath(const fs::path& path, Purpose purpose, DatasetBuilder& builder) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  for (const auto& [prefix, read] :
       {std::pair(kKeywordsPrefix, &ReadKeywords), std::pair(kFoldersPrefix, &ReadLabelFolders)}) {
    if (std::string_view root = path.native(); error && absl::ConsumePrefix(&root, prefix)) {
      return InContext(root, ReadFolderWith(read, root, purpose, builder));
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot read ", path.string()));
  return InContext(path.string(), fs::is_directory(status)
                                      ? ReadFolder(path, purpose, false, builder)
                                      : ReadOneFile(path, purpose, builder));
}

}  // namespace

absl::Status WordsAreNotData() {
  return Invalid("A list of labels has no pictures to learn from; to make a model from words, run ",
                 "`tagbank train --words FILE`");
}

absl::StatusOr<Dataset> ReadDataset(const fs::path& path, Purpose purpose) {
  DatasetBuilder builder;
  RETURN_IF_ERROR(ReadPath(path, purpose, builder));
  return InContext(path.string(), std::move(builder).Finish());
}

absl::StatusOr<BoxSet> ReadBoxes(const fs::path& path, Purpose purpose) {
  DatasetBuilder builder;
  builder.KeepBoxes();
  RETURN_IF_ERROR(ReadPath(path, purpose, builder));
  return InContext(path.string(), std::move(builder).FinishBoxes());
}

}  // namespace tagbank
