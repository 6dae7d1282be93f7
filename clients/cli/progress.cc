#include "clients/cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "clients/cli/terminal.h"

namespace tagbank {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";
constexpr absl::Duration kRedrawInterval = absl::Milliseconds(100);
constexpr int kBarWidth = 20;

std::string Clock(int64_t seconds) {
  if (seconds < 3600) return absl::StrFormat("%d:%02d", seconds / 60, seconds % 60);
  return absl::StrFormat("%d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::string Figures(const ProgressState& state) {
  std::string text = absl::StrCat(state.done);
  if (state.total) absl::StrAppend(&text, "/", *state.total);
  absl::StrAppend(&text, " ", state.unit);
  if (state.rate <= 0) return text;
  absl::StrAppendFormat(&text, ", %.1f/s", state.rate);
  if (state.total > state.done) {
    const double seconds = static_cast<double>(*state.total - state.done) / state.rate;
    absl::StrAppend(&text, ", ", Clock(std::llround(std::ceil(seconds))), " left");
  }
  return text;
}

}  // namespace

std::string ProgressLine(const ProgressState& state, int columns) {
  const std::string figures = Figures(state);
  const std::string plain = absl::StrCat(state.title, " ", figures);
  if (state.total <= 0 || std::ssize(plain) + kBarWidth + 1 >= columns) {
    return plain.substr(0, columns - 1);
  }
  std::string bar;
  for (int i = 1; i <= kBarWidth; ++i) {
    bar += i * *state.total <= kBarWidth * state.done ? "█" : "░";
  }
  return absl::StrCat(state.title, " ", bar, " ", figures);
}

Progress::Progress(std::string title, std::string unit, InLogs in_logs)
    : on_terminal_(TerminalColumns(STDERR_FILENO).has_value()), in_logs_(in_logs) {
  state_.title = std::move(title);
  state_.unit = std::move(unit);
}

Progress::~Progress() {
  if (drawn_at_) std::fputs(kEraseLine, stderr);
}

void Progress::SetTotal(int64_t total) {
  const absl::MutexLock lock(mutex_);
  state_.total = total;
}

void Progress::SetDone(int64_t done) {
  const absl::MutexLock lock(mutex_);
  Update(done);
}

void Progress::Advance() {
  const absl::MutexLock lock(mutex_);
  Update(state_.done + 1);
}

absl::Status Progress::Aside(absl::FunctionRef<absl::Status()> print) {
  const absl::MutexLock lock(mutex_);
  if (!drawn_at_) return print();
  std::fputs(kEraseLine, stderr);
  absl::Status status = print();
  Draw();
  return status;
}

void Progress::Update(int64_t done) {
  const absl::Time now = absl::Now();
  if (!first_time_ || done < state_.done) {
    first_time_ = now;
    first_done_ = done;
  }
  state_.done = done;
  const double seconds = absl::ToDoubleSeconds(now - *first_time_);
  state_.rate = seconds >= 1 ? static_cast<double>(done - first_done_) / seconds : 0;

  if (on_terminal_) {
    if (!drawn_at_ || now - *drawn_at_ >= kRedrawInterval) Draw();
  } else if (in_logs_ == InLogs::kEachTenth && state_.total > 0) {
    const int64_t tenths = 10 * done / *state_.total;
    // A job that is over in a moment gets its first line alone.
    if (std::exchange(logged_tenths_, tenths) != tenths && (done == first_done_ || seconds >= 2)) {
      Tell(absl::StrCat(state_.title, " ", Figures(state_)));
    }
  }
}

void Progress::Draw() {
  const int columns = TerminalColumns(STDERR_FILENO).value_or(80);
  std::fputs(absl::StrCat(kEraseLine, ProgressLine(state_, columns)).c_str(), stderr);
  drawn_at_ = absl::Now();
}

}  // namespace tagbank
