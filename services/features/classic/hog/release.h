// Reads the detectors of the 2010 release of Object Bank: objectlist.txt, whose lines are
// "NUMBER-name" under a title, and models/NUMBER_hard.text, a MATLAB structure as text.
#ifndef TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_RELEASE_H_
#define TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_RELEASE_H_

#include "absl/status/statusor.h"
#include "common/detectors.h"

namespace tagbank {

// Whether the folder is laid out as the 2010 release of Object Bank.
bool IsReleaseFolder(const fs::path& folder);

// The release's detectors, as the feature hog-bank, in the order of the list. Objects that share a
// name get their numbers as well: "mouse (553)" and "mouse (9749)". An error names the file.
absl::StatusOr<Detectors> ReadRelease(const fs::path& folder);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_CLASSIC_HOG_RELEASE_H_
