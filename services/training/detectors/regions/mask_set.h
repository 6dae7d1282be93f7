// Pictures with masks: classes.txt, images/ and masks/. docs/stuff-bank.md gives the rules.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_MASK_SET_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_MASK_SET_H_

#include <opencv2/core/mat.hpp>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/matrix.h"
#include "services/training/data/dataset.h"

namespace tagbank {

// What a pixel may be besides the index of a class.
inline constexpr int kUnlabelled = -1;  // Nobody has said.
inline constexpr int kBackground = -2;  // None of the classes.

struct MaskedPicture {
  cv::Mat pixels;
  // Over the same area as `pixels`, but not of the same size.
  cv::Mat1i labels;
};

// Reads only names until a picture is loaded.
class MaskSet {
 public:
  // The folders that hold images/ and masks/: `data` itself, or else its parts.
  static std::vector<fs::path> PartsOf(const fs::path& data);

  static absl::StatusOr<MaskSet> Open(const fs::path& data, Purpose purpose);
  // The test part of `data`, with its classes matched by name to those of `training`. Any others
  // become background. Fails if it is the training part itself.
  static absl::StatusOr<MaskSet> OpenTest(const fs::path& data, const MaskSet& training);

  const fs::path& folder() const { return folder_; }
  const std::vector<std::string>& classes() const { return classes_; }
  const std::vector<fs::path>& images() const { return images_; }

  // `min_side` is that of DecodeOptions. Any failure is INVALID_ARGUMENT, and names the file.
  absl::StatusOr<MaskedPicture> Load(int image, int min_side) const;

 private:
  absl::Status ReadClasses(const fs::path& file);

  fs::path folder_;
  std::vector<std::string> classes_;
  std::vector<int> label_of_value_;
  std::vector<fs::path> images_;
};

// A row for each cell of the 14 x 14 grid, in reading order, and a column for each class and then
// one for the background: its share of the cell's labelled pixels. The row is 0 if under half of
// the cell is labelled.
Matrix CellShares(const cv::Mat1i& labels, int classes);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_MASK_SET_H_
