// A command line, as far as completion cares, and its wording for each shell.
#ifndef TAGBANK_CLIENTS_CLI_COMPLETION_GRAMMAR_H_
#define TAGBANK_CLIENTS_CLI_COMPLETION_GRAMMAR_H_

#include <string>
#include <vector>

namespace tagbank::completion {

// kNone is a switch's, and kText has nothing to offer. kList is choices joined by commas.
enum class Value { kNone, kText, kFile, kFolder, kChoice, kList };

// Names and choices are plain words, which need no quoting. Help may be any text.
struct Argument {
  std::vector<std::string> flags;  // With their dashes. Empty for a positional argument.
  std::string help;
  Value value = Value::kNone;
  std::vector<std::string> choices;
};

struct Command {
  std::string name;
  std::string help;
  std::vector<Argument> arguments;  // At most one is positional.
};

struct Grammar {
  Command program;  // Its own arguments are switches.
  std::vector<Command> commands;
};

std::string BashScript(const Grammar& grammar);
std::string FishScript(const Grammar& grammar);
std::string ZshScript(const Grammar& grammar);

}  // namespace tagbank::completion

#endif  // TAGBANK_CLIENTS_CLI_COMPLETION_GRAMMAR_H_
