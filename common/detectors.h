// What a feature has learnt before it sees the user's labels, and the folders that keep it:
// detectors.json and filters.safetensors.
#ifndef TAGBANK_COMMON_DETECTORS_H_
#define TAGBANK_COMMON_DETECTORS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "common/matrix.h"
#include "tagbank/v1/model.pb.h"

namespace tagbank {

struct Detectors {
  v1::FeatureSpec spec;
  // A row for each object of a bank, or each word of a codebook. The feature says what is in a row.
  Matrix filters{};
};

bool IsDetectorFolder(const fs::path& folder);
absl::StatusOr<std::vector<Detectors>> LoadDetectors(const fs::path& folder);

// Fails if saving to `folder` would destroy anything but detectors.
absl::Status CheckDetectorDestination(const fs::path& folder);
// Writes the folder whole or not at all. Each feature may appear once.
absl::Status SaveDetectors(const std::vector<Detectors>& features, const fs::path& folder);

}  // namespace tagbank

#endif  // TAGBANK_COMMON_DETECTORS_H_
