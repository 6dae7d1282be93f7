// Reads a PNG as numbers. The picture decoders would turn a palette's indices into colours, apply
// profiles, and average neighbouring values.
#ifndef TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_MASK_FILE_H_
#define TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_MASK_FILE_H_

#include <opencv2/core/mat.hpp>
#include <string_view>

#include "absl/status/statusor.h"

namespace tagbank {

// A longer side is sampled down to this many evenly spaced pixels.
inline constexpr int kMaskSide = 512;

// The stored values of a grey or palette PNG of any depth, or of an RGB one whose channels are
// equal. Alpha is ignored. A mask that is not of the `expected` size is refused from its header.
absl::StatusOr<cv::Mat1i> DecodeMask(std::string_view bytes, cv::Size expected);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_DETECTORS_REGIONS_MASK_FILE_H_
