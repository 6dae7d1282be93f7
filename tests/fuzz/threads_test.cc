// Many threads on each shared object at once. The answers are checked in any build; under TSan, so
// is the locking.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>

#include "common/model_folder.h"
#include "common/model_store.h"
#include "common/serving/log.h"
#include "common/worker_pool.h"
#include "tests/support/models.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

constexpr int kThreads = 6;

TEST(Threads, AModelIsWholeWhileItsFolderIsReplaced) {
  const ScratchFolder root;
  const std::vector<Model> versions = {RandomModel(1), RandomModel(2), RandomModel(3)};
  ASSERT_OK(SaveModel(versions[0], root / "default"));
  ModelStore store({.root = root.path(), .named = {}});
  ASSERT_OK(store.Get({}));
  std::atomic<bool> saving = true;
  const std::jthread saver([&] {
    for (size_t round = 1; round <= 12; ++round) {
      const Model& version = versions[round % versions.size()];
      EXPECT_EQ(SaveModel(version, root / "default"), absl::OkStatus());
      store.Refresh();
    }
    saving = false;
  });
  WorkerPool(kThreads).ParallelFor(kThreads, [&](int /*thread*/) {
    do {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      ASSERT_OK_AND_ASSIGN(const std::shared_ptr<const Model> model, store.Get({}));
      const auto version = std::ranges::find(versions, model->bias, &Model::bias);
      ASSERT_NE(version, versions.end());
      EXPECT_EQ(model->blocks[0].center, version->blocks[0].center);
      EXPECT_EQ(store.InUse().size(), 1);
    } while (saving);
  });
}

TEST(Threads, EachLineOfTheLogIsWhole) {
  constexpr int kLines = 60;
  const ScratchFolder root;
  const int terminal = dup(STDERR_FILENO);
  ASSERT_NE(std::freopen((root / "log").c_str(), "w", stderr), nullptr);
  StartLog(LogLevel::kInfo);
  WorkerPool(kThreads).ParallelFor(kLines, [](int i) {
    Log(LogLevel::kInfo, absl::StrCat("line ", i, " ends"));
    if (i % 10 == 0) FlushLog();
  });
  // FlushLog gives up after a second, which a busy machine may need.
  std::string log;
  for (int tries = 0; tries < 60 && std::ranges::count(log, '\n') < kLines; ++tries) {
    FlushLog();
    log = ReadFile(root / "log").value();
  }
  dup2(terminal, STDERR_FILENO);
  close(terminal);
  for (int i = 0; i < kLines; ++i) {
    EXPECT_THAT(log, testing::HasSubstr(absl::StrCat("line ", i, " ends")));
  }
}

}  // namespace
}  // namespace tagbank
