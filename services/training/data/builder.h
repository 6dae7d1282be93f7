// Gathers what a reader finds into a Dataset. Names, merging and limits are settled here, once.
#ifndef TAGBANK_SERVICES_TRAINING_DATA_BUILDER_H_
#define TAGBANK_SERVICES_TRAINING_DATA_BUILDER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "services/training/data/boxes.h"
#include "services/training/data/dataset.h"

namespace tagbank {

struct DatasetLimits {
  int images = 5'000'000;
  int labels = 20'000;
  // Images times labels. Each pair takes a byte.
  int64_t pairs = 2'000'000'000;
};

class DatasetBuilder {
 public:
  explicit DatasetBuilder(const DatasetLimits& limits = {}) : limits_(limits) {}

  // Both return an index, which is the old one for what was added before. A label keeps its first
  // spelling.
  absl::StatusOr<int> AddLabel(std::string_view name);
  absl::StatusOr<int> AddImage(const fs::path& path);

  // Of several marks for one pair, kPresent beats kAbsent, and both beat kUnknown.
  void Mark(int image, int label, int8_t value);
  // Makes the image's unmarked labels unknown. Otherwise they are absent.
  void LeaveRestUnknown(int image) { rows_[image].rest = kUnknown; }

  // Readers look at boxes only after KeepBoxes, so that a bad box is no obstacle to using labels.
  void KeepBoxes() { keeps_boxes_ = true; }
  bool keeps_boxes() const { return keeps_boxes_; }
  // All boxes of a set have the same `in_pixels`.
  absl::Status AddBox(int image, const BoxedObject& object, bool in_pixels);

  void Note(std::string note) { dataset_.notes.push_back(std::move(note)); }
  // One note for all calls with the same `what`: "WHAT: FIRST EXAMPLE and 3 more".
  void Tally(std::string_view what, std::string_view example);

  // Fails if there is no image or no label.
  absl::StatusOr<Dataset> Finish() &&;
  // The same, and it fails if there is no box.
  absl::StatusOr<BoxSet> FinishBoxes() &&;

 private:
  struct Row {
    std::vector<int8_t> marks;  // Up to the last label marked.
    int8_t rest = kAbsent;
  };
  struct Count {
    std::string what;
    std::string example;
    int64_t times = 0;
  };

  absl::Status CheckLimits() const;

  DatasetLimits limits_;
  Dataset dataset_;
  bool keeps_boxes_ = false;
  BoxSet boxes_;
  std::vector<Row> rows_;
  std::vector<Count> tallies_;
  absl::flat_hash_map<std::string, int> labels_by_spelling_;
  absl::flat_hash_map<std::string, int> labels_by_key_;
  absl::flat_hash_map<std::string, int> images_by_path_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DATA_BUILDER_H_
