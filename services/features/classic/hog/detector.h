// One object of the feature hog-bank, and how it is kept in a row of Detectors::filters.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_DETECTOR_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_DETECTOR_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/matrix.h"
#include "services/features/classic/hog/hog.h"

namespace tagbank {

struct Detectors;  // In common/detectors.h.

inline constexpr int kHogLevels = 6;
inline constexpr int kHogComponents = 2;
// The most cells along a filter's side.
inline constexpr int kMaxFilterSide = 64;
// The largest size of a weight or an offset. It keeps every response finite.
inline constexpr float kMaxFilterValue = 1e6F;

// A window's score is the dot product of its cells with the weights, plus the offset.
struct RootFilter {
  HogMap weights;
  float offset = 0;

  bool operator==(const RootFilter&) const = default;
};

struct HogDetector {
  // One or two. The bank reports a lone filter's responses for both components.
  std::vector<RootFilter> components;

  bool operator==(const HogDetector&) const = default;
};

// The number of components; and then for each its rows, columns, offset and weights. Fails for a
// detector outside the limits above.
absl::StatusOr<std::vector<float>> PackDetector(const HogDetector& detector);
// The reverse. Any number of zeros may follow.
absl::StatusOr<HogDetector> UnpackDetector(absl::Span<const float> row);

// The feature hog-bank with these objects.
absl::StatusOr<Detectors> MakeHogDetectors(const std::vector<std::string>& names,
                                           const std::vector<HogDetector>& detectors);

// The score of each window of `map`, once it has `pad_rows` and `pad_columns` cells of zeros on
// each side: element (r, c) is the window whose first cell is (r - pad_rows, c - pad_columns).
// It is 0x0 if the filter does not fit. In fp32, one filter at a time; the bank has a faster way.
Matrix FilterResponse(const HogMap& map, const RootFilter& filter, int pad_rows = 0,
                      int pad_columns = 0);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_DETECTOR_H_
