#ifndef TAGBANK_CLIENTS_CLI_WORKSHOP_OPTIONS_H_
#define TAGBANK_CLIENTS_CLI_WORKSHOP_OPTIONS_H_

#include <string>

#include "common/worker_pool.h"
#include "services/features/backbone/precision.h"

namespace tagbank {

struct WorkshopOptions {
  // The feature cache's folder. Empty means features/ in the home folder.
  std::string cache;
  bool no_cache = false;
  int threads = AvailableCores();
  Precision precision = Precision::kAuto;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_WORKSHOP_OPTIONS_H_
