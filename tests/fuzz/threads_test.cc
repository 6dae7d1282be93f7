// Many threads on each shared object at once. The answers are checked in any build; under TSan, so
// is the locking.
#include <opencv2/imgcodecs.hpp>

#include "common/model_folder.h"
#include "common/model_store.h"
#include "common/worker_pool.h"
#include "services/training/examples/feature_cache.h"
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
  WorkerPool(kThreads).ParallelFor(kThreads, [&](int thread) {
    for (int round = 1; round <= 12; ++round) {
      if (thread == 0) ASSERT_OK(SaveModel(versions[round % versions.size()], root / "default"));
      if (thread < 2) store.Refresh();
      ASSERT_OK_AND_ASSIGN(const std::shared_ptr<const Model> model, store.Get({}));
      const auto version = std::ranges::find(versions, model->bias, &Model::bias);
      ASSERT_NE(version, versions.end());
      EXPECT_EQ(model->blocks[0].center, version->blocks[0].center);
      EXPECT_THAT(store.Names(), testing::ElementsAre("default"));
    }
  });
}

TEST(Threads, TheFeatureCacheGivesEachPictureItsOwnValues) {
  constexpr int kPictures = 3;
  const ScratchFolder root;
  for (int shade = 0; shade < kPictures; ++shade) {
    const cv::Mat picture(16, 16, CV_8UC3, cv::Scalar::all(shade));
    ASSERT_TRUE(cv::imwrite(root / absl::StrCat(shade, ".png"), picture));
  }
  const FeatureCache cache(root / "cache", Precision::kFp32);
  const PixelFeature first_pixel = [](const cv::Mat& rgb) {
    return std::vector<float>(1000, rgb.data[0]);
  };
  WorkerPool(kThreads).ParallelFor(120, [&](int i) {
    const int shade = i % kPictures;
    ASSERT_OK_AND_ASSIGN(const CachedPicture picture, cache.Get(root / absl::StrCat(shade, ".png")));
    ASSERT_OK_AND_ASSIGN(const std::vector<float> values,
                         picture.subject->Values(first_pixel, absl::StrCat("key", i / 12)));
    EXPECT_EQ(values, std::vector<float>(1000, shade));
  });
}

}  // namespace
}  // namespace tagbank
