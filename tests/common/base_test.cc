// Files, digests, the cache and the worker pool.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <latch>
#include <stdexcept>

#include "common/files.h"
#include "common/lru_cache.h"
#include "common/sha256.h"
#include "common/worker_pool.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> NamesIn(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  return names;
}

TEST(Files, WriteReplacesAndLeavesNothingElse) {
  const ScratchFolder folder;
  const std::string bytes = std::string(200'000, '\0') + "end";
  ASSERT_OK(WriteFile(folder / "a", "old"));
  ASSERT_OK(WriteFile(folder / "a", bytes));
  EXPECT_TRUE(ReadFile(folder / "a").value() == bytes);
  EXPECT_THAT(NamesIn(folder.path()), ElementsAre("a"));
}

TEST(Files, FailuresNameThePath) {
  const ScratchFolder folder;
  EXPECT_THAT(ReadFile(folder / "gone"), FailsWith(absl::StatusCode::kNotFound, "gone"));
  EXPECT_THAT(WriteFile(folder / "gone/a", ""), FailsWith(absl::StatusCode::kNotFound, "gone/a"));
  ASSERT_OK(MakeFolder(folder / "sub"));
  EXPECT_THAT(ReadFile(folder / "sub"), FailsWith(absl::StatusCode::kFailedPrecondition, "sub"));
  EXPECT_FALSE(WriteFile(folder / "sub", "bytes").ok());
  EXPECT_THAT(NamesIn(folder.path()), ElementsAre("sub"));
}

TEST(Files, TheSizeLimitIsExact) {
  const ScratchFolder folder;
  ASSERT_OK(WriteFile(folder / "a", std::string(1 << 20, 'x')));
  ASSERT_OK(ReadFile(folder / "a", 1 << 20));
  ASSERT_OK(WriteFile(folder / "a", std::string((1 << 20) + 1, 'x')));
  EXPECT_THAT(ReadFile(folder / "a", 1 << 20), IsInvalid("limit of 1 MiB"));
}

TEST(Files, AFolderIsReplacedWholeOrNotAtAll) {
  const ScratchFolder folder;
  const auto write = [&](const char* name, const absl::Status& outcome) {
    return WriteFolder(folder / "out/", [&](const fs::path& scratch) {
      RETURN_IF_ERROR(WriteFile(scratch / name, "bytes"));
      return outcome;
    });
  };
  EXPECT_THAT(write("first", Invalid("stop")), IsInvalid("stop"));
  EXPECT_THAT(NamesIn(folder.path()), IsEmpty());
  ASSERT_OK(write("second", absl::OkStatus()));
  EXPECT_THAT(write("third", Invalid("stop")), IsInvalid("stop"));
  EXPECT_THAT(NamesIn(folder / "out"), ElementsAre("second"));
  ASSERT_OK(write("fourth", absl::OkStatus()));
  EXPECT_THAT(NamesIn(folder / "out"), ElementsAre("fourth"));
  EXPECT_THAT(NamesIn(folder.path()), ElementsAre("out"));
}

TEST(Files, AMappingOutlivesReleaseAndReplacement) {
  const ScratchFolder folder;
  ASSERT_OK(WriteFile(folder / "a", "first"));
  ASSERT_OK_AND_ASSIGN(const auto file, MappedFile::Open(folder / "a"));
  ASSERT_OK(WriteFile(folder / "a", ""));
  file->Release();
  EXPECT_EQ(file->bytes(), "first");
  EXPECT_THAT(MappedFile::Open(folder / "a"), IsInvalid("is empty"));
}

TEST(Files, ALockIsHeldUntilItIsDestroyed) {
  const ScratchFolder folder;
  ASSERT_OK_AND_ASSIGN(auto lock, FileLock::Acquire(folder / "lock"));
  const int other = open((folder / "lock").c_str(), O_RDONLY | O_CLOEXEC);
  ASSERT_GE(other, 0);
  EXPECT_NE(flock(other, LOCK_EX | LOCK_NB), 0);
  lock.reset();
  EXPECT_EQ(flock(other, LOCK_EX | LOCK_NB), 0);
  close(other);
}

TEST(Sha256, MatchesTheNistVectors) {
  EXPECT_EQ(Sha256().Finish(), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(Sha256().Add("a").Add("").Add("bc").Finish(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(Sha256().Add(std::string(1'000'000, 'a')).Finish(),
            "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

TEST(LruCache, DropsTheLeastRecentlyUsed) {
  LruCache<int> cache(2);
  int made = 0;
  const auto get = [&](const char* key) {
    return cache.GetOrMake(key, [&] { return ++made; }).value();
  };
  get("a");
  const auto held = get("b");
  EXPECT_EQ(*get("a"), 1);
  get("c");
  EXPECT_EQ(cache.Find("b"), nullptr);
  EXPECT_EQ(*held, 2);
  EXPECT_EQ(*get("a"), 1);
  EXPECT_EQ(*get("b"), 4);
}

TEST(LruCache, KeepsNoFailure) {
  LruCache<int> cache(2);
  EXPECT_THAT(cache.GetOrMake("a", [] { return Invalid("no"); }), IsInvalid("no"));
  EXPECT_EQ(*cache.GetOrMake("a", [] { return 7; }).value(), 7);
}

TEST(LruCache, GivesEachThreadItsKeysValue) {
  LruCache<int> cache(3);
  WorkerPool(4).ParallelFor(4000, [&](int i) {
    const int key = i * i % 11;
    EXPECT_EQ(*cache.GetOrMake(absl::StrCat(key), [&] { return key; }).value(), key);
  });
}

TEST(WorkerPool, VisitsEachIndexOnce) {
  WorkerPool pool(3);
  for (const int count : {0, 1, 2, 100}) {
    std::vector<int> visits(count);
    pool.ParallelFor(count, [&](int i) { ++visits[i]; });
    EXPECT_THAT(visits, Each(1));
  }
}

TEST(WorkerPool, RunsWorkSideBySide) {
  std::latch all_running(3);
  WorkerPool(3).ParallelFor(3, [&](int) { all_running.arrive_and_wait(); });
  EXPECT_TRUE(all_running.try_wait());
}

TEST(WorkerPool, HandsExceptionsToTheCallerAndGoesOn) {
  WorkerPool pool(2);
  EXPECT_THROW(pool.ParallelFor(9, [](int) { throw std::runtime_error("no"); }),
               std::runtime_error);
  EXPECT_EQ(pool.Submit([] { return 7; }).get(), 7);
}

TEST(WorkerPool, FinishesQueuedWorkInOrderBeforeItEnds) {
  std::vector<int> done;
  {
    WorkerPool pool(1);
    for (int i = 0; i < 4; ++i) pool.Submit([&done, i] { done.push_back(i); });
  }
  EXPECT_THAT(done, ElementsAre(0, 1, 2, 3));
}

}  // namespace
}  // namespace tagbank
