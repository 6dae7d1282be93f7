#include "services/features/hub/hub.h"

#include <httplib.h>
#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <future>
#include <random>
#include <thread>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "common/sha256.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::absl::StatusCode;
using ::httplib::Request;
using ::httplib::Response;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

constexpr size_t kSize = 100'000;

// An HTTP server on loopback that remembers what it was asked.
class MockServer {
 public:
  explicit MockServer(httplib::Server::Handler handler) {
    server_.Get(".*", [this, handler = std::move(handler)](const Request& in, Response& out) {
      {
        const absl::MutexLock lock(mutex_);
        requests_.push_back(in);
      }
      handler(in, out);
    });
    port_ = server_.bind_to_any_port("127.0.0.1");
    thread_ = std::thread([this] { server_.listen_after_bind(); });
    server_.wait_until_ready();
  }
  ~MockServer() {
    server_.stop();
    thread_.join();
  }

  std::string url() const { return absl::StrCat("http://127.0.0.1:", port_); }

  // This header of each request so far.
  std::vector<std::string> Headers(const std::string& name) {
    const absl::MutexLock lock(mutex_);
    std::vector<std::string> values;
    values.reserve(requests_.size());
    for (const Request& request : requests_) values.push_back(request.get_header_value(name));
    return values;
  }

 private:
  httplib::Server server_;
  int port_ = 0;
  std::thread thread_;
  absl::Mutex mutex_;
  std::vector<Request> requests_;
};

class HubTest : public testing::Test {
 protected:
  HubTest() {
    std::mt19937 random(1);
    for (char& byte : body_) byte = static_cast<char>(random());
    file_ = {"maker/model", "abc", "weights.bin", Sha256().Add(body_).Finish(), kSize};
    for (const char* name : {"HF_TOKEN", "HF_HUB_OFFLINE", "HF_HUB_DOWNLOAD_TIMEOUT",
                             "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "http_proxy"}) {
      unsetenv(name);
    }
    setenv("no_proxy", "*", 1);
    setenv("HF_HOME", (folder_ / "hf").c_str(), 1);
    setenv("HF_ENDPOINT", (hub_.url() + "/").c_str(), 1);
  }

  void Whole(Response& out) const { out.set_content(body_, "application/octet-stream"); }

  // Promises the rest of the body, sends `count` bytes of it, calls `then` and hangs up.
  void Cut(Response& out, size_t count, const std::function<void()>& then = [] {}) const {
    out.set_content_provider(
        kSize, "application/octet-stream",
        [this, count, then](size_t offset, size_t length, httplib::DataSink& sink) {
          if (count > 0) sink.write(body_.data() + offset, std::min(count, length));
          then();
          return count >= length;
        });
  }

  absl::Status Get() const { return Download(file_, destination_, {}); }

  void Put(const fs::path& path, std::string_view bytes) const {
    ASSERT_OK(MakeFolder(path.parent_path()));
    ASSERT_OK(WriteFile(path, bytes, /*sync=*/false));
  }

  void ExpectArrived() const {
    EXPECT_TRUE(ReadFile(destination_).value_or("") == body_);
    EXPECT_FALSE(fs::exists(partial_));
  }

  void ExpectNothingLeft() const {
    EXPECT_FALSE(fs::exists(destination_));
    EXPECT_FALSE(fs::exists(partial_));
  }

  std::string Damaged() const {
    std::string bytes = body_;
    bytes[10] ^= 1;
    return bytes;
  }

  ScratchFolder folder_;
  const fs::path destination_ = folder_ / "new/weights.bin";
  const fs::path partial_ = folder_ / "new/.weights.bin.part";
  const fs::path cache_ = folder_ / "hf/hub/models--maker--model";
  std::string body_ = std::string(kSize, 0);
  HubFile file_;
  httplib::Server::Handler answer_ = [this](const Request&, Response& out) { Whole(out); };
  MockServer hub_{[this](const Request& in, Response& out) { answer_(in, out); }};
};

TEST_F(HubTest, DownloadsOnceWithProgress) {
  answer_ = [&](const Request& in, Response& out) {
    EXPECT_EQ(in.path, "/maker/model/resolve/abc/weights.bin");
    Whole(out);
  };
  int64_t last = 0;
  ASSERT_OK(Download(file_, destination_, [&](int64_t done, int64_t total) {
    EXPECT_GT(done, last);
    EXPECT_EQ(total, kSize);
    EXPECT_FALSE(fs::exists(destination_));
    last = done;
  }));
  EXPECT_EQ(last, kSize);
  ExpectArrived();
  ASSERT_OK(Get());
  EXPECT_THAT(hub_.Headers("Authorization"), ElementsAre(""));
}

TEST_F(HubTest, ReplacesAFileOfTheWrongSize) {
  Put(destination_, "short");
  ASSERT_OK(Get());
  ExpectArrived();
}

TEST_F(HubTest, KeepsResumingWhileItGetsFurther) {
  answer_ = [&](const Request&, Response& out) { Cut(out, 20'000); };
  ASSERT_OK(Get());
  ExpectArrived();
  EXPECT_THAT(hub_.Headers("Range"),
              ElementsAre("", "bytes=20000-", "bytes=40000-", "bytes=60000-", "bytes=80000-"));
}

TEST_F(HubTest, GivesUpOnADeadServerAndResumesNextTime) {
  std::atomic<bool> healthy = false;
  answer_ = [&](const Request& in, Response& out) {
    if (healthy) return Whole(out);
    if (!in.has_header("Range")) return Cut(out, 30'000);
    out.status = 503;
  };
  EXPECT_THAT(Get(), FailsWith(StatusCode::kUnavailable, "HTTP 503"));
  EXPECT_FALSE(fs::exists(destination_));
  healthy = true;
  ASSERT_OK(Get());
  ExpectArrived();
  EXPECT_EQ(hub_.Headers("Range").back(), "bytes=30000-");
}

TEST_F(HubTest, StartsOverWhenTheServerIgnoresRanges) {
  Put(partial_, body_.substr(0, 500));
  answer_ = [&](const Request&, Response& out) {
    out.status = 200;
    Whole(out);
  };
  ASSERT_OK(Get());
  ExpectArrived();
  EXPECT_THAT(hub_.Headers("Range"), ElementsAre("bytes=500-"));
}

TEST_F(HubTest, RecoversFromAnyLeftover) {
  for (const std::string& leftover : {Damaged().substr(0, 500), Damaged(), body_ + "x", body_}) {
    fs::remove(destination_);
    Put(partial_, leftover);
    ASSERT_OK(Get());
    ExpectArrived();
  }
}

TEST_F(HubTest, LeavesAStalledConnection) {
  setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1", 1);
  const auto retried = std::make_shared<absl::Notification>();
  std::atomic<int> calls = 0;
  answer_ = [&](const Request&, Response& out) {
    if (calls++ == 0) {
      return Cut(out, 0, [retried] {
        EXPECT_TRUE(retried->WaitForNotificationWithTimeout(absl::Seconds(25)));
      });
    }
    retried->Notify();
    Whole(out);
  };
  ASSERT_OK(Get());
  ExpectArrived();
}

TEST_F(HubTest, RefusesOtherContents) {
  body_ = Damaged();
  EXPECT_THAT(Get(), FailsWith(StatusCode::kDataLoss, "SHA-256"));
  ExpectNothingLeft();
}

TEST_F(HubTest, RefusesALongerBody) {
  body_ += "x";
  EXPECT_THAT(Get(), FailsWith(StatusCode::kDataLoss, "more than 100000 bytes"));
  ExpectNothingLeft();
}

TEST_F(HubTest, NamesRefusalsWithoutRetryingOrShowingTheToken) {
  setenv("HF_TOKEN", "hf_secret", 1);
  std::atomic<int> http = 0;
  answer_ = [&](const Request&, Response& out) { out.status = http; };
  for (const auto& [number, code] : {std::pair(401, StatusCode::kUnauthenticated),
                                     {403, StatusCode::kPermissionDenied},
                                     {404, StatusCode::kNotFound}}) {
    http = number;
    const absl::Status status = Get();
    EXPECT_THAT(status, FailsWith(code, absl::StrCat("HTTP ", number)));
    EXPECT_THAT(status.message(), HasSubstr("weights.bin of maker/model"));
    EXPECT_THAT(status.message(), Not(HasSubstr("hf_secret")));
  }
  EXPECT_THAT(hub_.Headers("Host"), SizeIs(3));
}

TEST_F(HubTest, SendsTheTokenToTheHubAlone) {
  setenv("HF_TOKEN", "hf_secret\n", 1);
  Put(partial_, body_.substr(0, 500));
  MockServer storage([&](const Request&, Response& out) { Whole(out); });
  answer_ = [&](const Request& in, Response& out) {
    out.set_redirect(in.path == "/moved" ? storage.url() + "/blob" : "/moved");
  };
  ASSERT_OK(Get());
  ExpectArrived();
  EXPECT_THAT(hub_.Headers("Authorization"), ElementsAre("Bearer hf_secret", "Bearer hf_secret"));
  EXPECT_THAT(storage.Headers("Authorization"), ElementsAre(""));
  EXPECT_THAT(storage.Headers("Range"), ElementsAre("bytes=500-"));
}

TEST_F(HubTest, GoesThroughAProxy) {
  MockServer proxy([&](const Request&, Response& out) { Whole(out); });
  setenv("http_proxy", proxy.url().c_str(), 1);
  unsetenv("no_proxy");
  unsetenv("NO_PROXY");
  ASSERT_OK(Get());
  ExpectArrived();
  EXPECT_THAT(hub_.Headers("Host"), IsEmpty());
}

TEST_F(HubTest, RefusesBadSettings) {
  setenv("HF_TOKEN", "a\r\nX: y", 1);
  EXPECT_THAT(Get(), IsInvalid("HF_TOKEN"));
  unsetenv("HF_TOKEN");
  setenv("HF_HUB_DOWNLOAD_TIMEOUT", "soon", 1);
  EXPECT_THAT(Get(), IsInvalid("HF_HUB_DOWNLOAD_TIMEOUT"));
  unsetenv("HF_HUB_DOWNLOAD_TIMEOUT");
  setenv("HF_ENDPOINT", ("file://" + folder_.path().string()).c_str(), 1);
  EXPECT_THAT(Get(), IsInvalid("HF_ENDPOINT"));
  EXPECT_THAT(hub_.Headers("Host"), IsEmpty());
}

TEST_F(HubTest, StaysOffline) {
  for (const char* value : {"1", "True", "ON", "yes"}) {
    setenv("HF_HUB_OFFLINE", value, 1);
    EXPECT_THAT(Get(), FailsWith(StatusCode::kFailedPrecondition, "HF_HUB_OFFLINE"));
  }
  EXPECT_THAT(hub_.Headers("Host"), IsEmpty());
  setenv("HF_HUB_OFFLINE", "0", 1);
  ASSERT_OK(Get());
}

TEST_F(HubTest, TakesOnlyASoundCopyFromTheHuggingFaceCache) {
  setenv("HF_HUB_OFFLINE", "1", 1);
  for (const fs::path& cached :
       {cache_ / "blobs" / file_.sha256, cache_ / "snapshots/abc/weights.bin"}) {
    Put(cached, Damaged());
    EXPECT_THAT(Get(), FailsWith(StatusCode::kFailedPrecondition, "HF_HUB_OFFLINE"));
    Put(cached, body_);
    ASSERT_OK(Get());
    ExpectArrived();
    EXPECT_TRUE(fs::remove(cached));
    fs::remove(destination_);
  }
}

TEST_F(HubTest, CallersAtOnceShareOneDownload) {
  answer_ = [&](const Request&, Response& out) {
    absl::SleepFor(absl::Milliseconds(100));
    Whole(out);
  };
  std::vector<std::future<absl::Status>> calls(4);
  for (auto& call : calls) call = std::async(std::launch::async, [this] { return Get(); });
  for (auto& call : calls) ASSERT_OK(call.get());
  ExpectArrived();
  EXPECT_THAT(hub_.Headers("Host"), SizeIs(1));
}

TEST_F(HubTest, NamesAFailedWriteAndResumesAfterIt) {
  {
    // A limit on file size fails a write midway, as a full disk does.
    rlimit usual = {};
    ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
    const rlimit small = {50'000, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
    const absl::Cleanup restorer = [&] { setrlimit(RLIMIT_FSIZE, &usual); };
    EXPECT_THAT(Get().message(), HasSubstr("cannot write " + partial_.string()));
  }
  EXPECT_FALSE(fs::exists(destination_));
  ASSERT_OK(Get());
  ExpectArrived();
  EXPECT_THAT(hub_.Headers("Range"), ElementsAre("", "bytes=50000-"));
}

TEST_F(HubTest, CopiesOnlyTheRightFile) {
  const fs::path source = folder_ / "source";
  EXPECT_THAT(CopyVerified(file_, source, destination_),
              FailsWith(StatusCode::kNotFound, source.string()));
  Put(source, body_);
  ASSERT_OK(CopyVerified(file_, source, destination_));
  ASSERT_OK(CopyVerified(file_, destination_, destination_));
  ExpectArrived();

  Put(source, Damaged());
  EXPECT_THAT(CopyVerified(file_, source, destination_),
              FailsWith(StatusCode::kDataLoss, "SHA-256"));
  Put(source, "");
  EXPECT_THAT(CopyVerified(file_, source, destination_),
              FailsWith(StatusCode::kDataLoss, "is 0, not 100000"));
  ExpectArrived();
}

TEST_F(HubTest, VerifiesAFileOfSeveralBlocks) {
  body_.resize(40 << 20, 'x');
  file_.size = std::ssize(body_);
  file_.sha256 = Sha256().Add(body_).Finish();
  Put(destination_, body_);
  ASSERT_OK(Verify(file_, destination_));
  body_.back() = 'y';
  Put(destination_, body_);
  EXPECT_THAT(Verify(file_, destination_), FailsWith(StatusCode::kDataLoss, "SHA-256"));
}

}  // namespace
}  // namespace tagbank
