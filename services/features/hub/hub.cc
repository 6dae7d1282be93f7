#include "services/features/hub/hub.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <initializer_list>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/sha256.h"
#include "common/status.h"
#include "services/features/hub/transfer.h"

namespace tagbank {
namespace {

// Tries in a row that get no further, before a download is given up.
constexpr int kTries = 4;
constexpr std::chrono::milliseconds kFirstPause{250};

// The first of these environment variables that is not blank, or else "".
std::string Variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    const std::string_view text = absl::StripAsciiWhitespace(value == nullptr ? "" : value);
    if (!text.empty()) return std::string(text);
  }
  return "";
}

bool Offline() {
  const std::string value = absl::AsciiStrToLower(Variable({"HF_HUB_OFFLINE"}));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

// Where huggingface_hub would have put the file. It names large files by their SHA-256, whichever
// revision they came from.
std::array<fs::path, 2> CachedCopies(const HubFile& file) {
  fs::path cache = Variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"});
  if (cache.empty()) {
    fs::path base = Variable({"XDG_CACHE_HOME"});
    if (base.empty()) base = fs::path(Variable({"HOME"})) / ".cache";
    const fs::path home = Variable({"HF_HOME"});
    cache = (home.empty() ? base / "huggingface" : home) / "hub";
  }
  cache /= "models--" + absl::StrReplaceAll(file.repository, {{"/", "--"}});
  return {cache / "blobs" / file.sha256, cache / "snapshots" / file.revision / file.name};
}

absl::StatusOr<TransferRequest> RequestFor(const HubFile& file) {
  std::string endpoint = Variable({"HF_ENDPOINT"});
  if (endpoint.empty()) endpoint = "https://huggingface.co";
  TransferRequest request = {
      .url = absl::StrCat(absl::StripSuffix(endpoint, "/"), "/", file.repository, "/resolve/",
                          file.revision, "/", file.name),
      .token = Variable({"HF_TOKEN"}),
      .ca_file = Variable({"CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"}),
      .ca_folder = Variable({"SSL_CERT_DIR"}),
      .size = file.size};
  // libcurl's own bundle lacks any authority that was added to this system, such as a proxy's.
  if (request.ca_file.empty() && request.ca_folder.empty()) request.ca_folder = "/etc/ssl/certs";
  if (!std::ranges::all_of(request.token, absl::ascii_isgraph)) {
    return Invalid("HF_TOKEN may hold only visible ASCII characters");
  }
  if (const std::string text = Variable({"HF_HUB_DOWNLOAD_TIMEOUT"}); !text.empty()) {
    int seconds = 0;
    if (!absl::SimpleAtoi(text, &seconds) || seconds < 1) {
      return Invalid("HF_HUB_DOWNLOAD_TIMEOUT must be a whole number of seconds, at least 1");
    }
    request.patience = std::chrono::seconds(seconds);
  }
  return request;
}

// -1 if `path` is not a file.
int64_t SizeOf(const fs::path& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  return error ? -1 : static_cast<int64_t>(size);
}

void Remove(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

// The right to make `destination`, which is built under another name and then renamed.
class Staging {
 public:
  // Waits for any other thread or process that is making the same file.
  static absl::StatusOr<Staging> Begin(const fs::path& destination) {
    RETURN_IF_ERROR(MakeFolder(fs::absolute(destination).parent_path()));
    Staging staging;
    staging.destination_ = destination;
    ASSIGN_OR_RETURN(staging.lock_, FileLock::Acquire(staging.Beside(".lock")));
    return staging;
  }

  fs::path partial() const { return Beside(".part"); }

  // Gives the partial file its name if it is `file`, and removes it if not.
  absl::Status Finish(const HubFile& file) const {
    if (absl::Status status = Verify(file, partial()); !status.ok()) {
      Remove(partial());
      return status;
    }
    // Later calls trust the size alone, so the bytes must reach the disk before the name does.
    const int descriptor = open(partial().c_str(), O_RDONLY | O_CLOEXEC);
    const absl::Cleanup closer = [descriptor] { close(descriptor); };
    if (descriptor < 0 || fsync(descriptor) != 0 ||
        rename(partial().c_str(), destination_.c_str()) != 0) {
      return absl::ErrnoToStatus(errno, absl::StrCat("cannot write ", destination_.string()));
    }
    return absl::OkStatus();
  }

 private:
  fs::path Beside(std::string_view suffix) const {
    return destination_.parent_path() / absl::StrCat(".", destination_.filename().string(), suffix);
  }

  fs::path destination_;
  std::unique_ptr<FileLock> lock_;
};

// `source` has been verified.
absl::Status Copy(const HubFile& file, const fs::path& source, const Staging& staging) {
  Remove(staging.partial());
  std::error_code error;
  if (!fs::copy_file(source, staging.partial(), error)) {
    Remove(staging.partial());
    return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot copy ", source.string(), " to ",
                                                           staging.partial().string()));
  }
  return staging.Finish(file);
}

absl::Status TransferWithRetries(const TransferRequest& request, const fs::path& path,
                                 const DownloadProgress& progress) {
  int64_t furthest = std::max<int64_t>(SizeOf(path), 0);
  for (int failures = 0;; std::this_thread::sleep_for(kFirstPause * (1 << failures) / 2)) {
    absl::Status status = Transfer(request, path, progress);
    if (!absl::IsUnavailable(status)) return status;
    const int64_t reached = SizeOf(path);
    failures = reached > furthest ? 0 : failures + 1;
    furthest = std::max(furthest, reached);
    if (failures == kTries) return status;
  }
}

absl::Status Fetch(const HubFile& file, const Staging& staging, const DownloadProgress& progress) {
  if (Offline()) {
    return absl::FailedPreconditionError("it is not on this machine, and HF_HUB_OFFLINE is set");
  }
  ASSIGN_OR_RETURN(const TransferRequest request, RequestFor(file));
  const auto attempt = [&] {
    absl::Status status = TransferWithRetries(request, staging.partial(), progress);
    if (absl::IsDataLoss(status)) Remove(staging.partial());
    return status.ok() ? staging.Finish(file) : status;
  };
  const bool resumed = SizeOf(staging.partial()) > 0;
  absl::Status status = attempt();
  // The fault may lie in what an earlier run left, which is gone now.
  return resumed && absl::IsDataLoss(status) ? attempt() : status;
}

}  // namespace

absl::Status Download(const HubFile& file, const fs::path& destination,
                      const DownloadProgress& progress) {
  if (SizeOf(destination) == file.size) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Staging staging, Staging::Begin(destination));
  if (SizeOf(destination) == file.size) return absl::OkStatus();  // Made while we waited.

  for (const fs::path& cached : CachedCopies(file)) {
    if (Verify(file, cached).ok()) return Copy(file, cached, staging);
  }
  return InContext(absl::StrCat("cannot download ", file.name, " of ", file.repository),
                   Fetch(file, staging, progress));
}

absl::Status CopyVerified(const HubFile& file, const fs::path& source,
                          const fs::path& destination) {
  RETURN_IF_ERROR(Verify(file, source));
  ASSIGN_OR_RETURN(const Staging staging, Staging::Begin(destination));
  return Copy(file, source, staging);
}

absl::Status Verify(const HubFile& file, const fs::path& path) {
  const auto mismatch = [&](std::string_view what, const auto& found, const auto& expected) {
    return absl::DataLossError(absl::StrCat(path.string(), " is not ", file.name, ": its ", what,
                                            " is ", found, ", not ", expected));
  };
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot read ", path.string()));
  if (std::cmp_not_equal(size, file.size)) return mismatch("size in bytes", size, file.size);

  ASSIGN_OR_RETURN(const auto mapped, MappedFile::Open(path));
  constexpr size_t kBlock = 16 << 20;
  Sha256 hash;
  for (size_t start = 0; start < mapped->bytes().size(); start += kBlock) {
    hash.Add(mapped->bytes().substr(start, kBlock));
    mapped->Release();  // Or the whole file would count towards the process's peak memory.
  }
  const std::string digest = hash.Finish();
  return digest == file.sha256 ? absl::OkStatus() : mismatch("SHA-256", digest, file.sha256);
}

}  // namespace tagbank
