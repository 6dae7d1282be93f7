#include "common/serving/http_port.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <exception>
#include <list>
#include <thread>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "common/serving/http_exchange.h"
#include "common/serving/log.h"
#include "common/serving/tls_context.h"
#include "common/status.h"

namespace tagbank {
namespace {

// Longer than the minute for which proxies keep a connection, so that they are the ones to end it.
constexpr absl::Duration kIdleTime = absl::Seconds(75);
// A caller who was answered this lately may be about to call again, so is not yet sent away.
constexpr absl::Duration kGrace = absl::Seconds(1);
constexpr absl::Duration kRereadTls = absl::Seconds(2);
constexpr int kTickMs = 50;

void TurnOn(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

// `get` is getsockname or getpeername.
Address AddressOf(int socket, decltype(&getsockname) get) {
  sockaddr_storage storage = {};
  auto* raw = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host = {};
  if (get(socket, raw, &size) == 0) {
    getnameinfo(raw, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  }
  // IPv6 has its port in the same place.
  return {.host = host.data(), .port = ntohs(reinterpret_cast<sockaddr_in*>(raw)->sin_port)};
}

absl::StatusOr<int> ListenOn(Address& address) {
  addrinfo hints = {};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), absl::StrCat(address.port).c_str(), &hints, &found) != 0) {
    return CannotListen(address.ToString());
  }
  const absl::Cleanup free = [found] { freeaddrinfo(found); };
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    const int listener = socket(one->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0) continue;
    TurnOn(listener, SOL_SOCKET, SO_REUSEADDR);
    if (bind(listener, one->ai_addr, one->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0) {
      address.port = AddressOf(listener, getsockname).port;
      return listener;
    }
    const bool taken = errno == EADDRINUSE;
    close(listener);
    if (taken) break;
  }
  return CannotListen(address.ToString());
}

struct Client {
  explicit Client(int socket) : socket(socket) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    Drop();
    if (thread.joinable()) thread.join();
    close(socket);
  }

  void Drop() {
    shutdown(socket, SHUT_RDWR);
    hung_up.request_stop();
  }

  const int socket;
  std::stop_source hung_up;
  // In Unix nanoseconds, or kBusy while it has a call.
  static constexpr int64_t kBusy = INT64_MAX;
  std::atomic<int64_t> idle_since = absl::GetCurrentTimeNanos();
  std::atomic<bool> done = false;
  std::thread thread;
};

// Notes when a client has a call, so that one which never finishes its headers counts as idle.
class BusyWhileAnswering final : public HttpHandler {
 public:
  BusyWhileAnswering(const HttpHandler& handler, Client& client)
      : handler_(handler), client_(client) {}

  HttpResponse Answer(const HttpRequest& request) const override {
    client_.idle_since = Client::kBusy;
    return handler_.Answer(request);
  }
  HttpResponse Reject(int status, std::string_view cause) const override {
    return handler_.Reject(status, cause);
  }

 private:
  const HttpHandler& handler_;
  Client& client_;
};

class Port final : public HttpPort {
 public:
  Port(int listener, HttpPortOptions options, TlsContext tls, const HttpHandler& handler)
      : options_(std::move(options)), handler_(handler), listener_(listener), tls_(std::move(tls)) {
    watcher_ = std::thread(&Port::Watch, this);
  }

  ~Port() override {
    if (!closing_) Close(absl::Now());
    watcher_.join();
    close(closed_);
    close(finished_);
  }

  void EndKeepAlive() override { keep_alive_ = false; }

  void Close(absl::Time deadline) override {
    EndKeepAlive();
    deadline_ = deadline;
    closing_ = true;
    eventfd_write(closed_, 1);
  }

 private:
  // Accepts clients, notices their hanging up, and clears them away.
  void Watch() {
    bool room = true;
    while (!closing_) room = !Wait(room ? listener_ : -1, closed_, room ? -1 : kTickMs) || Accept();
    // Those in the backlog believe that they are connected.
    Accept();
    close(listener_);
    while (!clients_.empty() && absl::Now() < deadline_) Wait(-1, -1, kTickMs);
    for (Client& client : clients_) client.Drop();
    clients_.clear();
  }

  // Sees to the clients' next event. Returns whether `listener` has a new one.
  bool Wait(int listener, int interrupt, int timeout_ms) {
    std::vector<pollfd> files = {
        {listener, POLLIN, 0}, {interrupt, POLLIN, 0}, {finished_, POLLIN, 0}};
    size_t next = files.size();
    for (const Client& client : clients_) {
      files.push_back({client.hung_up.stop_requested() ? -1 : client.socket, POLLRDHUP, 0});
    }
    poll(files.data(), files.size(), timeout_ms);
    for (Client& client : clients_) {
      if (files[next++].revents != 0) client.hung_up.request_stop();
    }
    eventfd_t count = 0;
    eventfd_read(finished_, &count);
    clients_.remove_if([](const Client& client) { return client.done.load(); });
    return files[0].revents != 0;
  }

  // Empties the backlog. False if there is no room for that now.
  bool Accept() {
    while (closing_ || std::ssize(clients_) < options_.max_connections) {
      const int socket = accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (socket < 0 && errno == EAGAIN) return true;
      if (socket < 0) break;
      TurnOn(socket, IPPROTO_TCP, TCP_NODELAY);
      Client& client = clients_.emplace_back(socket);
      try {
        client.thread = std::thread(&Port::Serve, this, std::ref(client));
      } catch (const std::system_error&) {
        clients_.pop_back();
        break;
      }
    }
    const auto idlest = std::ranges::min_element(
        clients_, {}, [](const Client& client) { return client.idle_since.load(); });
    if (!closing_ && idlest != clients_.end() &&
        idlest->idle_since < absl::ToUnixNanos(absl::Now() - kGrace)) {
      idlest->Drop();
    }
    return false;
  }

  // Files that are halfway through a renewal change nothing.
  TlsContext CurrentTls() {
    const absl::MutexLock lock(tls_mutex_);
    if (tls_ != nullptr && absl::Now() > tls_read_ + kRereadTls) {
      tls_ = ServerContext(options_.tls).value_or(tls_);
      tls_read_ = absl::Now();
    }
    return tls_;
  }

  void Serve(Client& client) {
    try {
      Connection connection(client.socket);
      const TlsContext tls = CurrentTls();
      const bool greeted = tls == nullptr || connection.Handshake(*tls);
      connection.Finish(!greeted || Converse(connection, client) == Afterwards::kLinger);
    } catch (const std::exception& error) {
      Log(LogLevel::kError, absl::StrCat("an HTTP connection failed: ", error.what()));
    }
    client.done = true;
    eventfd_write(finished_, 1);
  }

  Afterwards Converse(Connection& connection, Client& client) const {
    const std::string peer = "http:" + AddressOf(client.socket, getpeername).ToString();
    const absl::Time old = absl::Now() + options_.max_connection_age;
    const auto keep = [&] { return keep_alive_ && absl::Now() < old; };
    const BusyWhileAnswering handler(handler_, client);
    Afterwards afterwards = Afterwards::kKeep;
    while (afterwards == Afterwards::kKeep) {
      if (!connection.Await(kGrace) && !connection.Await(kIdleTime, closed_)) break;
      afterwards = Exchange(connection, peer, client.hung_up.get_token(), handler, keep);
      client.idle_since = absl::GetCurrentTimeNanos();
    }
    return afterwards;
  }

  const HttpPortOptions options_;
  const HttpHandler& handler_;
  const int listener_;
  // Readable for good after Close.
  const int closed_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  // Readable when a client is done.
  const int finished_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  std::atomic<bool> keep_alive_ = true;
  std::atomic<bool> closing_ = false;
  // Set before `closing_`.
  absl::Time deadline_;

  absl::Mutex tls_mutex_;
  TlsContext tls_ ABSL_GUARDED_BY(tls_mutex_);
  absl::Time tls_read_ ABSL_GUARDED_BY(tls_mutex_) = absl::Now();

  // The watcher's own.
  std::list<Client> clients_;
  std::thread watcher_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpPort>> HttpPort::Open(Address& address,
                                                         const HttpPortOptions& options,
                                                         const HttpHandler& handler) {
  TlsContext tls;
  if (!options.tls.cert.empty()) {
    ASSIGN_OR_RETURN(tls, ServerContext(options.tls));
  }
  ASSIGN_OR_RETURN(const int listener, ListenOn(address));
  // OpenSSL has no other way to write to a caller who has gone.
  std::signal(SIGPIPE, SIG_IGN);
  return std::make_unique<Port>(listener, options, std::move(tls), handler);
}

}  // namespace tagbank
