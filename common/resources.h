// What the machine, or the container, lets this process use.
#ifndef TAGBANK_COMMON_RESOURCES_H_
#define TAGBANK_COMMON_RESOURCES_H_

#include <cstdint>

#include "common/files.h"

namespace tagbank {

// `root` is where /proc and /sys are found.

// The cores that this process may run on, or its cgroups' CPU limit, rounded up, if that is less.
int AvailableCores(const fs::path& root = "/");

// The machine's memory in bytes, or its cgroups' limit if that is less.
int64_t AvailableMemory(const fs::path& root = "/");

}  // namespace tagbank

#endif  // TAGBANK_COMMON_RESOURCES_H_
