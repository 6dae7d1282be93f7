#include "services/features/hub/transfer.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "common/status.h"

namespace tagbank {
namespace {

// libcurl's variadic calls read exactly this type.
using CurlLong = long;

constexpr CurlLong kWholeBody = 200;
constexpr CurlLong kPartOfBody = 206;

absl::Status WriteFailure(const fs::path& path) {
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot write ", path.string()));
}

CurlLong ResponseCode(CURL* curl) {
  CurlLong code = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
  return code;
}

absl::Status HttpFailure(CurlLong code) {
  const std::string answer = absl::StrCat("the server answered HTTP ", code);
  switch (code) {
    case 401:
      return absl::UnauthenticatedError(answer + ": it needs a valid HF_TOKEN");
    case 403:
      return absl::PermissionDeniedError(answer + ": access is refused; check HF_TOKEN");
    case 404:
      return absl::NotFoundError(answer + ": it has no such file; check HF_ENDPOINT");
    case 416:
      return absl::DataLossError(answer + ": its file is shorter than expected");
    default:
      const bool passing = code == 408 || code == 429 || code >= 500;
      return passing ? absl::UnavailableError(answer) : absl::FailedPreconditionError(answer);
  }
}

absl::Status CurlFailure(CURLcode code, std::string_view detail) {
  const std::string_view message = detail.empty() ? curl_easy_strerror(code) : detail;
  switch (code) {
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_TOO_MANY_REDIRECTS:
      return Invalid(message, "; check HF_ENDPOINT");
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return absl::FailedPreconditionError(
          absl::StrCat(message, "; SSL_CERT_FILE names the certificates to trust"));
    default:
      return absl::UnavailableError(message);
  }
}

// Where the body goes.
struct Sink {
  absl::Status Write(std::string_view bytes) {
    if (!started) {
      started = true;
      const CurlLong code = ResponseCode(curl);
      if (code != kWholeBody && code != kPartOfBody) return HttpFailure(code);
      if (code == kWholeBody) {
        if (ftruncate(file, 0) != 0) return WriteFailure(path);
        done = 0;
      }
    }
    if (std::ssize(bytes) > size - done) {
      return absl::DataLossError(absl::StrCat("the server sent more than ", size, " bytes"));
    }
    while (!bytes.empty()) {
      const ssize_t count = write(file, bytes.data(), bytes.size());
      if (count < 0) return WriteFailure(path);
      bytes.remove_prefix(count);
      done += count;
    }
    if (progress) progress(done, size);
    return absl::OkStatus();
  }

  static size_t Receive(char* bytes, size_t /*one*/, size_t count, void* self) {
    Sink& sink = *static_cast<Sink*>(self);
    sink.status = sink.Write({bytes, count});
    return sink.status.ok() ? count : CURL_WRITEFUNC_ERROR;
  }

  CURL* curl;
  int file;
  const fs::path& path;
  const DownloadProgress& progress;
  int64_t size;
  int64_t done;
  bool started = false;
  absl::Status status = absl::OkStatus();
};

void Configure(CURL* curl, const TransferRequest& request) {
  const CurlLong patience = request.patience.count();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "tagbank");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, CURLFOLLOW_ALL);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 1L << 19);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, patience);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, patience);
  if (!request.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, request.ca_file.c_str());
  if (!request.ca_folder.empty()) curl_easy_setopt(curl, CURLOPT_CAPATH, request.ca_folder.c_str());
  if (!request.token.empty()) {
    // libcurl drops this when a redirect changes the scheme, the host or the port.
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request.token.c_str());
  }
}

}  // namespace

absl::Status Transfer(const TransferRequest& request, const fs::path& path,
                      const DownloadProgress& progress) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0) return WriteFailure(path);
  const absl::Cleanup closer = [file] { close(file); };
  const int64_t held = lseek(file, 0, SEEK_END);

  if (held < request.size) {
    std::array<char, CURL_ERROR_SIZE> detail = {};
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                   curl_easy_cleanup);
    CHECK(curl != nullptr);
    Sink sink = {curl.get(), file, path, progress, request.size, held};
    Configure(curl.get(), request);
    curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, detail.data());
    curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, Sink::Receive);
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &sink);
    // Unlike CURLOPT_RESUME_FROM, this accepts a server that answers with the whole body.
    if (held > 0) curl_easy_setopt(curl.get(), CURLOPT_RANGE, absl::StrCat(held, "-").c_str());

    const CURLcode code = curl_easy_perform(curl.get());
    RETURN_IF_ERROR(sink.status);
    if (code == CURLE_HTTP_RETURNED_ERROR) return HttpFailure(ResponseCode(curl.get()));
    if (code != CURLE_OK) return CurlFailure(code, detail.data());
    if (sink.done < request.size) {
      return absl::UnavailableError(
          absl::StrCat("the server sent only ", sink.done, " of ", request.size, " bytes"));
    }
  }
  return absl::OkStatus();
}

}  // namespace tagbank
