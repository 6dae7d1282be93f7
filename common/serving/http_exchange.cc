// The one file that includes httplib, which is slow to compile. It reads and writes the messages.
// The connections are ours, since its server neither drains, nor lingers, nor renews authorities,
// and its pool leaves a burst of callers waiting behind idle ones.
#include "common/serving/http_exchange.h"

#include <httplib.h>

#include <limits>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "common/status.h"

namespace tagbank {
namespace {

constexpr size_t kMaxHeadBytes = 64 << 10;
// A body of unknown length is charged in steps of this size.
constexpr size_t kChargeBytes = 64 << 10;
constexpr size_t kMaxFormParts = 16;

// The request line and the headers, or as much of them as there is. httplib would refuse a request
// for a Range or an Accept that it cannot parse, such as Java's, and we heed neither.
std::string ReadHead(Connection& connection) {
  std::string head;
  size_t line = 0;
  char byte = 0;
  for (size_t count = 0; count < kMaxHeadBytes && connection.Read(&byte, 1) == 1; ++count) {
    head += byte;
    // httplib decodes headers as if they were URLs, which would spoil a key with this sign.
    if (byte == '%' && line > 0) head += "25";
    if (byte != '\n') continue;
    const std::string_view text = std::string_view(head).substr(line);
    const bool blank = text == "\r\n" || text == "\n";
    if (blank && line > 0) break;
    if (blank || absl::StartsWithIgnoreCase(text, "range:") ||
        absl::StartsWithIgnoreCase(text, "accept:")) {
      head.resize(line);
    }
    line = head.size();
  }
  return head;
}

// Gives `head`, and once the body has been asked for, what follows it.
class Stream final : public httplib::Stream {
 public:
  Stream(Connection& connection, std::string_view head) : connection_(connection), head_(head) {}

  void BeginBody() { in_body_ = true; }

  ssize_t read(char* bytes, size_t size) override {
    if (in_body_) return connection_.Read(bytes, size);
    const size_t copied = head_.copy(bytes, size);
    head_.remove_prefix(copied);
    return static_cast<ssize_t>(copied);
  }
  ssize_t write(const char* bytes, size_t size) override {
    return connection_.Write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }
  socket_t socket() const override { return connection_.socket(); }

  // Reads and writes wait for themselves, and the addresses are not httplib's business.
  bool is_readable() const override { return true; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  time_t duration() const override { return 0; }

 private:
  Connection& connection_;
  std::string_view head_;
  bool in_body_ = false;
};

struct Protocol : httplib::Server {
  using httplib::Server::process_request;
};

bool HasBody(const httplib::Request& request) {
  return request.has_header("Transfer-Encoding") ||
         request.get_header_value("Content-Length", "0") != "0";
}

// 0 if it is not known beforehand.
absl::StatusOr<uint64_t> BodyLength(const httplib::Request& request) {
  if (const std::string coding = request.get_header_value("Content-Encoding", "identity");
      coding != "identity") {
    return Invalid("the body must not be compressed, and its Content-Encoding is ", coding);
  }
  if (request.has_header("Transfer-Encoding")) {
    if (httplib::detail::is_chunked_transfer_encoding(request.headers)) return 0;
    return Invalid("the only Transfer-Encoding is chunked");
  }
  int64_t length = 0;
  if (absl::SimpleAtoi(request.get_header_value("Content-Length"), &length) && length >= 0) {
    return length;
  }
  return Invalid("the Content-Length is not a number of bytes");
}

absl::StatusOr<std::string> ReadBody(Stream& stream, httplib::Request& request,
                                     HttpRequest::Charge charge) {
  std::string body;
  if (!HasBody(request)) return body;
  ASSIGN_OR_RETURN(size_t charged, BodyLength(request));
  RETURN_IF_ERROR(charge(static_cast<int64_t>(charged)));
  body.reserve(charged);
  if (absl::EqualsIgnoreCase(request.get_header_value("Expect"), "100-continue")) {
    httplib::detail::write_response_line(stream, httplib::Continue_100);
    stream.write("\r\n", 2);
  }
  absl::Status refusal;
  const auto settle = [&] {
    refusal = charge(static_cast<int64_t>(body.size() - std::exchange(charged, body.size())));
    return refusal.ok();
  };
  const auto receive = [&](const char* bytes, size_t size, size_t /*offset*/, size_t /*total*/) {
    body.append(bytes, size);
    return body.size() < charged + kChargeBytes || settle();
  };
  stream.BeginBody();
  int status = 0;
  request.body_consumed_ =
      httplib::detail::read_content(stream, request, std::numeric_limits<size_t>::max(), status,
                                    nullptr, receive, /*decompress=*/false);
  if (request.body_consumed_ && settle()) return body;
  RETURN_IF_ERROR(refusal);
  return absl::CancelledError("the request did not arrive whole");
}

void Fill(HttpResponse from, httplib::Response& to) {
  to.status = from.status;
  to.set_content(std::move(from.body), from.content_type);
  for (const auto& [name, value] : from.headers) to.set_header(name, value);
}

std::string_view CauseOf(int status) {
  return status == httplib::UriTooLong_414
             ? "the URL is longer than 8 KiB; settings can go in a JSON body instead"
             : "the request is not HTTP/1.1, or its headers are malformed or too long";
}

}  // namespace

Afterwards Exchange(Connection& connection, const std::string& peer, const std::stop_token& hung_up,
                    const HttpHandler& handler, absl::FunctionRef<bool()> keep) {
  connection.RenewPatience();
  const std::string head = ReadHead(connection);
  Stream stream(connection, head);
  std::optional<HttpResponse> response;
  Afterwards afterwards = Afterwards::kLinger;
  bool closed = false;

  // This is the one hook that may change the request, and runs before any body is asked for.
  const auto answer = [&](httplib::Request& request) {
    const size_t mark = request.target.find('?');
    const auto header = [&](std::string_view name) {
      return request.get_header_value(std::string(name));
    };
    response = handler.Answer(
        {.method = request.method == "HEAD" ? "GET" : request.method,
         .path = request.path,
         .query = mark == std::string::npos ? "" : request.target.substr(mark + 1),
         .caller = {.address = peer, .header = header},
         .hung_up = hung_up,
         .read_body = std::bind_front(ReadBody, std::ref(stream), std::ref(request))});
    if (request.body_consumed_ || !HasBody(request)) {
      afterwards = !closed && keep() ? Afterwards::kKeep : Afterwards::kClose;
    }
    // That leaves httplib nothing to read, and no Expect or Upgrade to act on.
    request.body_consumed_ = true;
    request.headers.clear();
  };

  Protocol protocol;
  protocol.set_pre_routing_handler(
      [&](const httplib::Request& /*request*/, httplib::Response& out) {
        if (response) Fill(std::move(*response), out);
        return Protocol::HandlerResponse::Handled;
      });
  protocol.set_error_handler([&](const httplib::Request& /*request*/, httplib::Response& out) {
    if (!response) Fill(handler.Reject(out.status, CauseOf(out.status)), out);
  });
  protocol.set_post_routing_handler(
      [&](const httplib::Request& /*request*/, httplib::Response& out) {
        for (const char* name : {"Accept-Ranges", "Keep-Alive", "Connection"})
          out.headers.erase(name);
        out.set_header("Connection", afterwards == Afterwards::kKeep ? "keep-alive" : "close");
      });
  const bool sent =
      protocol.process_request(stream, "", 0, "", 0, /*close_connection=*/false, closed, answer);
  return sent ? afterwards : Afterwards::kClose;
}

absl::StatusOr<std::multimap<std::string, std::string>> ParseForm(const std::string& content_type,
                                                                  std::string_view body) {
  std::string boundary;
  if (!httplib::detail::parse_multipart_boundary(content_type, boundary)) {
    return Invalid("the form's Content-Type names no boundary");
  }
  std::multimap<std::string, std::string> parts;
  std::string* part = nullptr;
  httplib::detail::FormDataParser parser;
  parser.set_boundary(std::move(boundary));
  const auto begin = [&](const httplib::FormData& header) {
    part = &parts.emplace(header.name, "")->second;
    return parts.size() <= kMaxFormParts;
  };
  const auto append = [&](const char* bytes, size_t size) {
    part->append(bytes, size);
    return true;
  };
  if (parser.parse(body.data(), body.size(), begin, append) && parser.is_valid()) return parts;
  return Invalid("the body is not a whole multipart form of at most ", kMaxFormParts, " parts");
}

}  // namespace tagbank
