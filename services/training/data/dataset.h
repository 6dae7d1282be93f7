// Labelled pictures, in the forms that people keep them. docs/datasets.md gives the formats.
#ifndef TAGBANK_SERVICES_TRAINING_DATA_DATASET_H_
#define TAGBANK_SERVICES_TRAINING_DATA_DATASET_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "common/truth.h"

namespace tagbank {

struct Dataset {
  // Valid UTF-8, and distinct by LabelKey.
  std::vector<std::string> labels;
  // Distinct. They are not opened here, and may be missing.
  std::vector<fs::path> images;
  Truth truth;
  // What the user should be told about how the data was read.
  std::vector<std::string> notes;
};

// Which part to read of a set that comes split into parts.
enum class Purpose : uint8_t { kTraining, kEvaluation };

// Tells the format from the path and its content, unless the path starts with "keywords:" or
// "folders:".
absl::StatusOr<Dataset> ReadDataset(const fs::path& path, Purpose purpose);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DATA_DATASET_H_
