// A reader for each format. Each adds what it finds to `builder`. Errors name the file at fault
// unless it is the one given.
#ifndef TAGBANK_SERVICES_TRAINING_DATA_FORMATS_H_
#define TAGBANK_SERVICES_TRAINING_DATA_FORMATS_H_

#include <string_view>

#include "absl/status/status.h"
#include "services/training/data/builder.h"

namespace tagbank {

absl::Status ReadLabelFolders(const fs::path& root, DatasetBuilder& builder);

// Photos with keywords, in XMP sidecars or inside them.
absl::Status ReadKeywords(const fs::path& root, DatasetBuilder& builder);

// Either of the two above, or an error if the folder could well be meant as both.
absl::Status ReadKeywordsOrLabelFolders(const fs::path& root, DatasetBuilder& builder);

// Before a folder's path, these say which of the two it is.
inline constexpr std::string_view kKeywordsPrefix = "keywords:";
inline constexpr std::string_view kFoldersPrefix = "folders:";

// A CSV file in either form: a column that lists labels, or a column for each label.
absl::Status ReadLabelTable(const fs::path& file, DatasetBuilder& builder);

absl::Status ReadCoco(const fs::path& file, DatasetBuilder& builder);

// `path` is a folder for which IsVocFolder holds, a list in its ImageSets, or one XML file.
bool IsVocFolder(const fs::path& folder);
absl::Status ReadVoc(const fs::path& path, Purpose purpose, DatasetBuilder& builder);

// `path` is a data.yaml, or a folder for which IsYoloFolder holds.
bool IsYoloFolder(const fs::path& folder);
absl::Status ReadYolo(const fs::path& path, Purpose purpose, DatasetBuilder& builder);

// The error for a file that has labels but no pictures.
absl::Status WordsAreNotData();

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DATA_FORMATS_H_
