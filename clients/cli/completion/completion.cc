#include "clients/cli/completion/completion.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "clients/cli/completion/grammar.h"

namespace tagbank {
namespace {

using completion::Argument;
using completion::Value;

// What --help shows for the option's value, such as FILE.csv or table|jsonl.
std::string Placeholder(const CLI::Option& option) {
  if (!option.get_option_text().empty()) return option.get_option_text();
  const std::string type = option.get_type_name();
  return type.empty() ? option.get_single_name() : type;
}

Argument Describe(const CLI::Option& option, bool positional) {
  Argument argument;
  argument.help = option.get_description();
  if (!positional) {
    for (const std::string& name : option.get_snames()) argument.flags.push_back("-" + name);
    for (const std::string& name : option.get_lnames()) argument.flags.push_back("--" + name);
  }
  if (option.get_items_expected_max() == 0) return argument;

  const std::string type = Placeholder(option);
  std::string_view list = argument.help;
  if (absl::StrContains(type, '|') && std::ranges::none_of(type, absl::ascii_isupper)) {
    argument.value = Value::kChoice;
    argument.choices = absl::StrSplit(type, '|');
  } else if (absl::ConsumePrefix(&list, "Any of ")) {
    argument.value = Value::kList;
    argument.choices = absl::StrSplit(list, ", ");
  } else if (absl::StrContains(type, "FILE") || type == "PATH" || type == "DATA") {
    argument.value = Value::kFile;
  } else {
    argument.value = absl::StrContains(type, "DIR") ? Value::kFolder : Value::kText;
  }
  return argument;
}

completion::Command Describe(const CLI::App& app) {
  completion::Command command{app.get_name(), app.get_description(), {}};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional()) command.arguments.push_back(Describe(*option, true));
    if (option->nonpositional()) command.arguments.push_back(Describe(*option, false));
  }
  return command;
}

}  // namespace

std::string CompletionScript(const CLI::App& app, Shell shell) {
  completion::Grammar grammar{Describe(app), {}};
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    grammar.commands.push_back(Describe(*command));
  }
  if (shell == Shell::kBash) return BashScript(grammar);
  return shell == Shell::kZsh ? ZshScript(grammar) : FishScript(grammar);
}

}  // namespace tagbank
