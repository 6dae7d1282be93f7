#ifndef TAGBANK_SERVICES_TRAINING_EXAMPLES_REPORTER_H_
#define TAGBANK_SERVICES_TRAINING_EXAMPLES_REPORTER_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace tagbank {

// Hears how a long job is going. This one says nothing. Note and Advance may come from any thread.
class Reporter {
 public:
  virtual ~Reporter() = default;

  // Something that the user should know, though the job goes on.
  virtual void Note(std::string_view /*message*/) {}
  // Begins a stage of `total` steps, which ends the one before. `unit` is a plural.
  virtual void Begin(const std::string& /*title*/, const std::string& /*unit*/, int64_t /*total*/) {
  }
  virtual void Advance() {}
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EXAMPLES_REPORTER_H_
