#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "clients/cli/completion/grammar.h"

namespace tagbank::completion {
namespace {

// It needs no bash-completion package. Bash splits `--flag=value` into three words.
constexpr std::string_view kBash = R"sh(_@PROGRAM@() {
  local word=$2 flag=${COMP_WORDS[COMP_CWORD - 1]} command='' flags='' kind='' choices=''
  [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}
  ((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
  case $command in
@CASES@  esac
  if [[ $word == -* ]]; then kind=words choices=$flags; fi
  COMPREPLY=()
  case $kind in
    words) mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word") ;;
    list) mapfile -t COMPREPLY < <(compgen -W "$choices" -P "${word%"${word##*,}"}" -- "${word##*,}") ;;
    file) compopt -o default ;;
    folder) compopt -o dirnames ;;
  esac
}
complete -F _@PROGRAM@ @PROGRAM@
)sh";

// The end lets it be a file on $fpath, or be sourced.
constexpr std::string_view kZsh = R"sh(#compdef @PROGRAM@
_@PROGRAM@() {
  if ((CURRENT == 2)); then
    local -a commands=(@COMMANDS@
    )
    _arguments@FLAGS@ \
      ':command:{_describe command commands}'
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
@CASES@  esac
}
if [[ $funcstack[1] == _@PROGRAM@ ]]; then _@PROGRAM@ "$@"; else compdef _@PROGRAM@ @PROGRAM@; fi
)sh";

// Fish's own __fish_seen_subcommand_from would take the folder in `annotate train` for a command.
constexpr std::string_view kFish = R"sh(function __@PROGRAM@_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
complete -c @PROGRAM@ -e
complete -c @PROGRAM@ -f
@RULES@)sh";

std::string Words(const std::vector<std::string>& words) { return absl::StrJoin(words, " "); }

std::string BashOffer(const Argument& argument) {
  switch (argument.value) {
    case Value::kFile:
      return "kind=file";
    case Value::kFolder:
      return "kind=folder";
    case Value::kChoice:
      return "kind=words choices='" + Words(argument.choices) + "'";
    case Value::kList:
      return "kind=list choices='" + Words(argument.choices) + "'";
    default:
      return "";
  }
}

std::string BashCase(const std::string& pattern, const std::vector<Argument>& arguments) {
  std::vector<std::string> flags;
  std::string values;
  std::string otherwise;
  for (const Argument& argument : arguments) {
    flags.insert(flags.end(), argument.flags.begin(), argument.flags.end());
    if (argument.flags.empty()) {
      otherwise = BashOffer(argument);
    } else if (argument.value != Value::kNone) {
      absl::StrAppend(&values, "        ", absl::StrJoin(argument.flags, " | "), ") ",
                      BashOffer(argument), " ;;\n");
    }
  }
  return absl::StrCat("    ", pattern, ")\n      flags='", Words(flags), "'\n      case $flag in\n",
                      values, "        *) ", otherwise, " ;;\n      esac\n      ;;\n");
}

std::string ZshQuoted(std::string_view text) {
  return "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

std::string ZshOffer(const Argument& argument) {
  switch (argument.value) {
    case Value::kNone:
      return "";
    case Value::kFile:
      return ":file:_files";
    case Value::kFolder:
      return ":folder:_files -/";
    case Value::kChoice:
      return ":choice:(" + Words(argument.choices) + ")";
    case Value::kList:
      return ":list:_sequence compadd - " + Words(argument.choices);
    default:
      return ":value: ";
  }
}

// What follows `_arguments`.
std::string ZshSpecs(const Command& command) {
  std::string specs;
  const auto add = [&](const std::string& spec) { specs += " \\\n      " + ZshQuoted(spec); };
  for (const Argument& argument : command.arguments) {
    const std::string help = absl::StrReplaceAll(argument.help, {{"\\", "\\\\"}, {"]", "\\]"}});
    if (argument.flags.empty()) add("*" + ZshOffer(argument));
    for (const std::string& flag : argument.flags) {
      add(absl::StrCat("*", flag, argument.value == Value::kNone ? "[" : "=[", help, "]",
                       ZshOffer(argument)));
    }
  }
  return specs;
}

std::string FishQuoted(std::string_view text) {
  return "'" + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}}) + "'";
}

std::string FishOffer(const Argument& argument) {
  switch (argument.value) {
    case Value::kFile:
      return " -F";
    case Value::kFolder:
      return " -f -a '(__fish_complete_directories)'";
    case Value::kChoice:
      return " -f -a '" + Words(argument.choices) + "'";
    case Value::kList:
      return " -f -a '(__fish_complete_list , \"string split / " +
             absl::StrJoin(argument.choices, "/") + "\")'";
    default:
      return " -f";
  }
}

std::string FishRules(const std::string& start, const Command& command) {
  std::string rules;
  for (const Argument& argument : command.arguments) {
    rules += start;
    for (const std::string& flag : argument.flags) {
      rules += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
    }
    if (!argument.flags.empty()) {
      absl::StrAppend(&rules, " -d ", FishQuoted(argument.help),
                      argument.value == Value::kNone ? "" : " -r");
    }
    absl::StrAppend(&rules, FishOffer(argument), "\n");
  }
  return rules;
}

}  // namespace

std::string BashScript(const Grammar& grammar) {
  Argument names{{}, "", Value::kChoice, {}};
  std::string cases;
  for (const Command& command : grammar.commands) {
    names.choices.push_back(command.name);
    cases += BashCase(command.name, command.arguments);
  }
  std::vector<Argument> first = grammar.program.arguments;
  first.push_back(names);
  return absl::StrReplaceAll(
      kBash, {{"@PROGRAM@", grammar.program.name}, {"@CASES@", BashCase("''", first) + cases}});
}

std::string ZshScript(const Grammar& grammar) {
  std::string commands;
  std::string cases;
  for (const Command& command : grammar.commands) {
    absl::StrAppend(&commands, "\n      ", ZshQuoted(command.name + ":" + command.help));
    absl::StrAppend(&cases, "    ", command.name, ") _arguments -S", ZshSpecs(command), " ;;\n");
  }
  return absl::StrReplaceAll(kZsh, {{"@PROGRAM@", grammar.program.name},
                                    {"@COMMANDS@", commands},
                                    {"@FLAGS@", ZshSpecs(grammar.program)},
                                    {"@CASES@", cases}});
}

std::string FishScript(const Grammar& grammar) {
  const std::string& program = grammar.program.name;
  const auto start = [&](const std::string& command) {
    return absl::StrCat("complete -c ", program, " -n '__", program, "_command_is ", command, "'");
  };
  std::string rules = FishRules(start(""), grammar.program);
  for (const Command& command : grammar.commands) {
    absl::StrAppend(&rules, start(""), " -a ", command.name, " -d ", FishQuoted(command.help), "\n",
                    FishRules(start(command.name), command));
  }
  return absl::StrReplaceAll(kFish, {{"@PROGRAM@", program}, {"@RULES@", rules}});
}

}  // namespace tagbank::completion
