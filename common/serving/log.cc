#include "common/serving/log.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <nlohmann/json.hpp>
#include <thread>

#include "absl/log/globals.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "common/json_line.h"
#include "common/raw_file.h"
#include "common/serving/metrics.h"

namespace tagbank {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMaxWaitingBytes = 1 << 20;
constexpr size_t kMaxTextBytes = 2000;
constexpr std::array kLevelNames = {"debug", "info", "warning", "error"};

Json ToJson(const LogFields& fields) {
  Json json = Json::object();
  for (const auto& [name, value] : fields) {
    const auto* text = std::get_if<std::string>(&value);
    json[name] =
        text == nullptr ? Json(std::get<int64_t>(value)) : Json(text->substr(0, kMaxTextBytes));
  }
  return json;
}

std::string AsJson(LogLevel level, std::string_view message, const LogFields& fields) {
  Json json = {{"time", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone())},
               {"level", kLevelNames.at(static_cast<size_t>(level))},
               {"message", message}};
  json.update(ToJson(fields));
  return JsonLine(json) + '\n';
}

std::string AsText(std::string_view message, const LogFields& fields) {
  const std::string quoted = JsonLine(Json(message));
  std::string line = absl::StrCat("tagbank: ", quoted.substr(1, quoted.size() - 2));
  const Json json = ToJson(fields);
  for (const auto& [name, value] : json.items())
    absl::StrAppend(&line, " ", name, "=", JsonLine(value));
  return line + '\n';
}

// Lasts as long as the process, since its thread may be stuck in a write.
class Writer final : public absl::LogSink {
 public:
  explicit Writer(LogLevel least) : least_(least) {
    std::thread([this] { Work(); }).detach();
  }

  LogLevel least() const { return least_; }

  void Add(LogLevel level, std::string_view message, const LogFields& fields) {
    message = message.substr(0, kMaxTextBytes);
    const std::string line =
        on_terminal_ ? AsText(message, fields) : AsJson(level, message, fields);
    const absl::MutexLock lock(mutex_);
    if (waiting_.size() > kMaxWaitingBytes) {
      dropped_.Increment();
    } else {
      waiting_ += line;
    }
  }

  void Send(const absl::LogEntry& entry) override {
    // Abseil itself prints the last words of a process.
    if (entry.log_severity() == absl::LogSeverity::kFatal) return;
    Log(static_cast<LogLevel>(static_cast<int>(entry.log_severity()) + 1), entry.text_message());
  }

  void Flush() override {
    const auto idle = [this] { return waiting_.empty() && !writing_; };
    const absl::MutexLock lock(mutex_);
    mutex_.AwaitWithTimeout(absl::Condition(&idle), absl::Seconds(1));
  }

 private:
  std::string Next() {
    const auto has_lines = [this] { return !waiting_.empty(); };
    const absl::MutexLock lock(mutex_);
    writing_ = false;
    mutex_.Await(absl::Condition(&has_lines));
    writing_ = true;
    return std::exchange(waiting_, {});
  }

  // Not through stdio, whose lock the end of the process would wait for.
  void Work() {
    while (true) WriteAll(STDERR_FILENO, Next());
  }

  const LogLevel least_;
  const bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  prometheus::Counter& dropped_ =
      Counters("tagbank_log_lines_dropped_total", "Lines that stderr had no room for.").Add({});
  absl::Mutex mutex_;
  std::string waiting_ ABSL_GUARDED_BY(mutex_);
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
};

std::atomic<Writer*> writer = nullptr;

}  // namespace

void StartLog(LogLevel least) {
  writer = new Writer(least);
  absl::AddLogSink(writer);
  absl::SetStderrThreshold(absl::LogSeverity::kFatal);
}

bool IsLogged(LogLevel level) { return writer != nullptr && level >= writer.load()->least(); }

void Log(LogLevel level, std::string_view message, const LogFields& fields) {
  if (IsLogged(level)) writer.load()->Add(level, message, fields);
}

void Announce(std::string_view message) {
  if (writer != nullptr) writer.load()->Add(LogLevel::kInfo, message, {});
}

void FlushLog() { absl::FlushLogSinks(); }

}  // namespace tagbank
