#ifndef TAGBANK_COMMON_IMAGE_LIMITS_H_
#define TAGBANK_COMMON_IMAGE_LIMITS_H_

namespace tagbank {

// The largest image file that is read or sent.
inline constexpr int kMaxImageBytes = 64 << 20;

}  // namespace tagbank

#endif  // TAGBANK_COMMON_IMAGE_LIMITS_H_
