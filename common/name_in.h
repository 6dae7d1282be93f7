#ifndef TAGBANK_COMMON_NAME_IN_H_
#define TAGBANK_COMMON_NAME_IN_H_

#include <map>
#include <string>

namespace tagbank {

// The name that `value` has in a table such as ReasoningModeNames(). Empty if it has none.
template <typename Value>
std::string NameIn(const std::map<std::string, Value>& names, Value value) {
  for (const auto& [name, each] : names) {
    if (each == value) return name;
  }
  return "";
}

}  // namespace tagbank

#endif  // TAGBANK_COMMON_NAME_IN_H_
