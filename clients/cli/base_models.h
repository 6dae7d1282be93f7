#ifndef TAGBANK_CLIENTS_CLI_BASE_MODELS_H_
#define TAGBANK_CLIENTS_CLI_BASE_MODELS_H_

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "common/model.h"

namespace tagbank {

// A model that is built upon.
struct BaseModel {
  std::shared_ptr<const Model> model;
  fs::path folder;
};

// Loads each model once, however many parts of a command need it.
class BaseModels {
 public:
  explicit BaseModels(int threads) : threads_(threads) {}

  // Takes what FindModel does. Fails for a model that does not suit our backbone.
  absl::StatusOr<BaseModel> Open(const std::string& name_or_folder);

 private:
  int threads_;
  std::map<std::string, BaseModel> opened_;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_BASE_MODELS_H_
