// Apart from threads_test.cc, since it needs every feature built.
#include "services/training/examples/feature_cache.h"

#include <opencv2/imgcodecs.hpp>

#include "common/worker_pool.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

TEST(FeatureCache, GivesEachThreadItsPicturesValues) {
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
  WorkerPool(6).ParallelFor(120, [&](int i) {
    const int shade = i % kPictures;
    ASSERT_OK_AND_ASSIGN(const CachedPicture picture, cache.Get(root / absl::StrCat(shade, ".png")));
    ASSERT_OK_AND_ASSIGN(const std::vector<float> values,
                         picture.subject->Values(first_pixel, absl::StrCat("key", i / 12)));
    EXPECT_EQ(values, std::vector<float>(1000, shade));
  });
}

}  // namespace
}  // namespace tagbank
