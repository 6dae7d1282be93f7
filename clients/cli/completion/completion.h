// Shell completion, written from the flags themselves so that it cannot go stale.
#ifndef TAGBANK_CLIENTS_CLI_COMPLETION_COMPLETION_H_
#define TAGBANK_CLIENTS_CLI_COMPLETION_COMPLETION_H_

#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace tagbank {

enum class Shell { kBash, kZsh, kFish };

// What a value completes to follows from what --help shows for it: `a|b` in lower case gives those
// choices, FILE, PATH and DATA give files, and DIR gives folders. A list whose help is
// "Any of a, b" gives those.
std::string CompletionScript(const CLI::App& app, Shell shell);

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_COMPLETION_COMPLETION_H_
