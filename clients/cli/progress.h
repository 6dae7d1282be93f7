// Shows on stderr how far a long job has got.
#ifndef TAGBANK_CLIENTS_CLI_PROGRESS_H_
#define TAGBANK_CLIENTS_CLI_PROGRESS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace tagbank {

struct ProgressState {
  std::string title;
  // What is counted, in the plural, such as "images" or "MB".
  std::string unit;
  int64_t done = 0;
  // Empty while it is not known.
  std::optional<int64_t> total;
  // Units a second; 0 while it is not known.
  double rate = 0;
};

// The state as a line of fewer than `columns` columns, with a bar if there is room for one.
std::string ProgressLine(const ProgressState& state, int columns);

// On a terminal, one line that is redrawn in place, and erased with the object. Thread-safe.
class Progress {
 public:
  // What a stderr that is no terminal gets.
  enum class InLogs : uint8_t { kNothing, kEachTenth };

  Progress(std::string title, std::string unit, InLogs in_logs);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  bool on_terminal() const { return on_terminal_; }

  void SetTotal(int64_t total);
  void SetDone(int64_t done);
  void Advance();

  // Runs `print`, which writes whole lines to either stream, with the bar out of its way.
  absl::Status Aside(absl::FunctionRef<absl::Status()> print);

 private:
  void Update(int64_t done) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Draw() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const bool on_terminal_;
  const InLogs in_logs_;
  absl::Mutex mutex_;
  ProgressState state_ ABSL_GUARDED_BY(mutex_);
  // The rate counts from the first report, which leaves out start-up and what a download resumes.
  std::optional<absl::Time> first_time_ ABSL_GUARDED_BY(mutex_);
  int64_t first_done_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<absl::Time> drawn_at_ ABSL_GUARDED_BY(mutex_);
  int64_t logged_tenths_ ABSL_GUARDED_BY(mutex_) = -1;
};

}  // namespace tagbank

#endif  // TAGBANK_CLIENTS_CLI_PROGRESS_H_
