#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_PASS_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_PASS_H_

#include <cstdint>

namespace tagbank {

// How the backbone goes over a picture: with a token for each patch throughout, or with like
// patches merged on the way, which is faster and gives slightly other features.
enum class Pass : uint8_t { kFull, kMerged };

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_PASS_H_
