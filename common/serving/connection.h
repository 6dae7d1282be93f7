#ifndef TAGBANK_COMMON_SERVING_CONNECTION_H_
#define TAGBANK_COMMON_SERVING_CONNECTION_H_

#include <openssl/types.h>
#include <sys/types.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"

namespace tagbank {

// The server's end of a TCP connection, with or without TLS. It fails once the peer has stalled, or
// has only trickled, for some seconds.
class Connection {
 public:
  // `socket` is non-blocking, and stays the caller's.
  explicit Connection(int socket);

  int socket() const { return socket_; }

  bool Handshake(SSL_CTX& context);

  // Whether there is something to read within `time`. Gives up once `interrupt`, a file descriptor
  // or -1, is readable.
  bool Await(absl::Duration time, int interrupt = -1);

  // Forgives the time that has passed, which was the server's own or idle.
  void RenewPatience();

  // The number of bytes, which is 0 at the end and negative on failure.
  ssize_t Read(char* bytes, size_t size);
  bool Write(std::string_view bytes);

  // Ends our side. With `linger`, it then discards what the peer still sends: closing would answer
  // that with a reset, and the peer would lose our last words.
  void Finish(bool linger);

 private:
  // Repeats a call of the socket or of OpenSSL until it no longer would block.
  ssize_t Retry(int events, absl::FunctionRef<ssize_t()> attempt);
  ssize_t Receive(char* bytes, size_t size);

  int socket_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  absl::Time deadline_;
  // Headers are read a byte at a time.
  std::string buffer_;
  std::string_view unread_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_SERVING_CONNECTION_H_
