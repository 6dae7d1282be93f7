#ifndef TAGBANK_SERVICES_FEATURES_BACKBONE_HUGE_PAGES_H_
#define TAGBANK_SERVICES_FEATURES_BACKBONE_HUGE_PAGES_H_

#include <cstddef>
#include <memory>

namespace tagbank {

// Memory for weights that last long, in huge pages where the kernel gives them. Each pass streams
// through all the weights, and would otherwise look up a new page every 4 KiB. Thread-safe.
std::shared_ptr<std::byte> AllocateInHugePages(size_t bytes);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_BACKBONE_HUGE_PAGES_H_
