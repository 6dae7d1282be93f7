#ifndef TAGBANK_COMMON_REASONING_MODE_H_
#define TAGBANK_COMMON_REASONING_MODE_H_

#include <cstdint>
#include <map>
#include <string>

namespace tagbank {

// How rules are applied; see docs/rules.md. Only kJoint promises labels that obey the hard rules.
enum class ReasoningMode : uint8_t { kJoint, kNone, kPaper2010, kPaper2011 };

inline std::map<std::string, ReasoningMode> ReasoningModeNames() {
  return {{"joint", ReasoningMode::kJoint},
          {"none", ReasoningMode::kNone},
          {"paper-2010", ReasoningMode::kPaper2010},
          {"paper-2011", ReasoningMode::kPaper2011}};
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_REASONING_MODE_H_
