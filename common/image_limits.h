#ifndef TAGBANK_COMMON_IMAGE_LIMITS_H_
#define TAGBANK_COMMON_IMAGE_LIMITS_H_

#include <string_view>

#include "common/status.h"

namespace tagbank {

// The largest image file that is read or sent.
inline constexpr int kMaxImageBytes = 64 << 20;

// The largest image, with room for its settings.
inline constexpr int kMaxMessageBytes = kMaxImageBytes + (4 << 20);

inline absl::Status CheckImageSize(std::string_view image) {
  if (image.size() <= kMaxImageBytes) return absl::OkStatus();
  return Invalid("the image is larger than the limit of ", kMaxImageBytes >> 20, " MiB");
}

inline absl::Status CheckBatchSize(int images) {
  constexpr int kMost = 256;
  if (images <= kMost) return absl::OkStatus();
  return Invalid("a batch has at most ", kMost, " images, not ", images);
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_IMAGE_LIMITS_H_
