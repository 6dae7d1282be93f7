#ifndef TAGBANK_SERVICES_GATEWAY_EFFECT_NAME_H_
#define TAGBANK_SERVICES_GATEWAY_EFFECT_NAME_H_

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "tagbank/v1/reasoner.pb.h"

namespace tagbank {

// Such as "raised".
inline std::string EffectName(v1::RuleChange::Effect effect) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::RuleChange::Effect_Name(effect), "EFFECT_"));
}

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_GATEWAY_EFFECT_NAME_H_
