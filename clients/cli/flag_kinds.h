// The kinds of flag that several commands have.
#ifndef TAGBANK_CLIENTS_CLI_FLAG_KINDS_H_
#define TAGBANK_CLIENTS_CLI_FLAG_KINDS_H_

#include <CLI/CLI.hpp>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "clients/cli/precision_names.h"
#include "common/serving/address.h"
#include "common/serving/remote.h"

namespace tagbank {

inline constexpr int kMaxThreads = 1024;

// `value` is an Enum, or an optional one; if that is empty, `help` must state the default.
template <typename Value, typename Enum = Value>
CLI::Option* AddChoice(CLI::App& command, const std::string& flag, Value& value,
                       const std::map<std::string, Enum>& choices, std::string help) {
  std::vector<std::string> names;
  for (const auto& [name, choice] : choices) {
    names.push_back(name);
    if (choice == value) help += " (default: " + name + ")";
  }
  const auto set = [&value, choices](const std::string& name) { value = choices.at(name); };
  return command.add_option_function<std::string>(flag, set, help)
      ->check(CLI::IsMember(names, CLI::ignore_case).description(""))
      ->transform([](const std::string& name) { return absl::AsciiStrToLower(name); })
      ->type_name(absl::StrJoin(names, "|"));
}

// An unset variable in a script must not pass for a flag that was left out.
inline std::string NotEmpty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

inline CLI::Option* AddText(CLI::App& command, const std::string& flag, const std::string& type,
                            std::string& value, const std::string& help) {
  return command.add_option(flag, value, help)->type_name(type)->check(NotEmpty);
}

inline void AddExistingFolder(CLI::App& command, const std::string& flag, std::string& folder,
                              const std::string& help) {
  command.add_option(flag, folder, help)
      ->type_name("DIR")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
}

// Takes one argument each time, so that paths may follow it.
inline CLI::Option* AddList(CLI::App& command, const std::string& flag, const std::string& type,
                            std::vector<std::string>& values, const std::string& help) {
  return command.add_option(flag, values, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(NotEmpty)
      ->option_text(type + ",...");
}

inline CLI::Option* AddAddress(CLI::App& command, const std::string& flag, std::string& address,
                               const std::string& help) {
  // gRPC would take a missing port for 443.
  const auto check = [](const std::string& text) {
    return std::string(Address::Parse(text).status().message());
  };
  return command.add_option(flag, address, help)->type_name("HOST:PORT")->check(check);
}

// A number in [least, most]. `Number` may be an optional one.
template <typename Number, typename Bound>
CLI::Option* AddNumber(CLI::App& command, const std::string& flag, const std::string& type,
                       Number& value, Bound least, Bound most, const std::string& help) {
  return command.add_option(flag, value, help)
      ->type_name(type)
      ->check(CLI::Range(least, most).description(""));
}

// Adds PREFIX-cert and PREFIX-key, and gives the first.
inline CLI::Option* AddIdentity(CLI::App& command, const std::string& prefix, TlsFiles& files,
                                const std::string& help) {
  CLI::Option* cert = AddText(command, prefix + "-cert", "FILE", files.cert, help);
  CLI::Option* key = AddText(command, prefix + "-key", "FILE", files.key, "Its private key");
  key->needs(cert);
  return cert->needs(key);
}

// `flag` turns TLS on, and the others start with `prefix`. They all need `target`.
inline void AddRemoteSecurity(CLI::App& command, const std::string& flag, const std::string& prefix,
                              RemoteSecurity& security, CLI::Option* target) {
  for (CLI::Option* option :
       {command.add_flag(flag, security.tls, "Call with TLS, and trust the system's authorities"),
        AddText(command, prefix + "-ca", "FILE", security.files.ca,
                "Call with TLS, and trust these authorities"),
        AddIdentity(command, prefix, security.files, "The certificate to show, for mutual TLS"),
        AddText(command, prefix + "-name", "NAME", security.name,
                "The name that the server's certificate must hold (default: its host)")}) {
    option->needs(target);
  }
}

inline CLI::Option* AddServer(CLI::App& command, std::string& address, RemoteSecurity& security,
                              const std::string& help) {
  CLI::Option* server =
      AddAddress(command, "--server", address, help + ", with the key in TAGBANK_API_KEY");
  AddRemoteSecurity(command, "--tls", "--tls", security, server);
  return server;
}

template <typename Count>
void AddThreads(CLI::App& command, Count& threads,
                const std::string& help = "Cores to use (default: all)") {
  AddNumber(command, "--threads", "N", threads, 1, kMaxThreads, help);
}

inline CLI::Option* AddPrecision(CLI::App& command, Precision& precision) {
  return AddChoice(command, "--precision", precision, PrecisionNames(),
                   "The backbone's arithmetic");
}

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_FLAG_KINDS_H_
