#ifndef TAGBANK_CLIENTS_CLI_PRECISION_NAMES_H_
#define TAGBANK_CLIENTS_CLI_PRECISION_NAMES_H_

#include <map>
#include <string>

#include "services/features/backbone/precision.h"

namespace tagbank {

inline std::map<std::string, Precision> PrecisionNames() {
  return {{"auto", Precision::kAuto}, {"int8", Precision::kInt8}, {"fp32", Precision::kFp32}};
}

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_PRECISION_NAMES_H_
