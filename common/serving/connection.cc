#include "common/serving/connection.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "absl/time/clock.h"

namespace tagbank {
namespace {

constexpr size_t kBufferBytes = 16 << 10;
constexpr absl::Duration kPatience = absl::Seconds(20);
// Each byte buys some time, so a peer is dropped if it stays below 4 kB a second.
constexpr absl::Duration kTimePerByte = absl::Microseconds(250);
constexpr absl::Duration kLingerPause = absl::Seconds(2);
constexpr absl::Duration kLingerTime = absl::Seconds(60);

bool Poll(int socket, int events, absl::Time deadline, int interrupt = -1) {
  std::array<pollfd, 2> files = {
      {{socket, static_cast<int16_t>(events), 0}, {interrupt, POLLIN, 0}}};
  timespec time = {};
  do {
    time = absl::ToTimespec(std::max(deadline - absl::Now(), absl::ZeroDuration()));
  } while (ppoll(files.data(), files.size(), &time, nullptr) < 0 && errno == EINTR);
  return files[0].revents != 0;
}

}  // namespace

Connection::Connection(int socket)
    : socket_(socket), tls_(nullptr, &SSL_free), buffer_(kBufferBytes, '\0') {}

bool Connection::Handshake(SSL_CTX& context) {
  RenewPatience();
  tls_.reset(SSL_new(&context));
  if (tls_ == nullptr || SSL_set_fd(tls_.get(), socket_) != 1) return false;
  SSL_set_mode(tls_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  return Retry(POLLIN, [&] { return SSL_accept(tls_.get()); }) > 0;
}

bool Connection::Await(absl::Duration time, int interrupt) {
  return !unread_.empty() || (tls_ != nullptr && SSL_has_pending(tls_.get()) == 1) ||
         Poll(socket_, POLLIN, absl::Now() + time, interrupt);
}

void Connection::RenewPatience() { deadline_ = absl::Now() + kPatience; }

ssize_t Connection::Retry(int events, absl::FunctionRef<ssize_t()> attempt) {
  do {
    if (tls_ != nullptr) ERR_clear_error();
    const ssize_t result = attempt();
    if (result > 0) {
      deadline_ = std::min(deadline_ + result * kTimePerByte, absl::Now() + kPatience);
      return result;
    }
    if (tls_ != nullptr) {
      const int error = SSL_get_error(tls_.get(), static_cast<int>(result));
      if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) return result;
      events = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else if (result == 0 || errno != EAGAIN) {
      return result;
    }
  } while (Poll(socket_, events, deadline_));
  return -1;
}

ssize_t Connection::Receive(char* bytes, size_t size) {
  return Retry(POLLIN, [&]() -> ssize_t {
    return tls_ ? SSL_read(tls_.get(), bytes, static_cast<int>(size))
                : recv(socket_, bytes, size, 0);
  });
}

ssize_t Connection::Read(char* bytes, size_t size) {
  if (unread_.empty()) {
    if (size >= kBufferBytes) return Receive(bytes, size);
    const ssize_t received = Receive(buffer_.data(), kBufferBytes);
    if (received <= 0) return received;
    unread_ = std::string_view(buffer_).substr(0, received);
  }
  const size_t copied = unread_.copy(bytes, size);
  unread_.remove_prefix(copied);
  return static_cast<ssize_t>(copied);
}

bool Connection::Write(std::string_view bytes) {
  RenewPatience();
  while (!bytes.empty()) {
    const ssize_t sent = Retry(POLLOUT, [&]() -> ssize_t {
      return tls_ ? SSL_write(tls_.get(), bytes.data(),
                              static_cast<int>(std::min(bytes.size(), kBufferBytes)))
                  : send(socket_, bytes.data(), bytes.size(), 0);
    });
    if (sent <= 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

void Connection::Finish(bool linger) {
  if (tls_ != nullptr && SSL_is_init_finished(tls_.get()) == 1) SSL_shutdown(tls_.get());
  shutdown(socket_, SHUT_WR);
  const absl::Time end = absl::Now() + kLingerTime;
  while (linger && absl::Now() < end && Poll(socket_, POLLIN, absl::Now() + kLingerPause)) {
    linger = recv(socket_, buffer_.data(), kBufferBytes, 0) > 0;
  }
}

}  // namespace tagbank
