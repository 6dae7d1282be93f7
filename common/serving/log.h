// A server's log on stderr: a JSON object a line, or plain text on a terminal.
#ifndef TAGBANK_COMMON_SERVING_LOG_H_
#define TAGBANK_COMMON_SERVING_LOG_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tagbank {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarning, kError };

using LogFields = std::vector<std::pair<std::string_view, std::variant<std::string, int64_t>>>;

// Until this is called, nothing is logged. From then on LOG(), gRPC's too, goes the same way.
void StartLog(LogLevel least);

bool IsLogged(LogLevel level);

// Never waits: while stderr's reader lags far behind, lines are dropped and counted.
void Log(LogLevel level, std::string_view message, const LogFields& fields = {});

// Logs whatever the least level is. For the few lines that scripts wait for.
void Announce(std::string_view message);

// Gives the waiting lines a moment to be written.
void FlushLog();

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_LOG_H_
