#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#include <thread>

#include "common/feature_layout.h"
#include "services/features/classic/global/gist.h"
#include "services/features/classic/global/sharpness.h"
#include "services/features/image/decode.h"
#include "tests/services/features/classic/global/plain_gist.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Ge;
using testing::Le;
using testing::SizeIs;

constexpr double kPhotoBudget = 0.005;
constexpr double kBudget = 0.02;

cv::Mat Plain(cv::Size size, int level) { return {size, CV_8UC3, cv::Scalar::all(level)}; }

template <typename Function>
cv::Mat Drawn(int side, Function level) {
  cv::Mat image(side, side, CV_8UC3);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) image.at<cv::Vec3b>(y, x) = cv::Vec3b::all(level(x, y));
  }
  return image;
}

cv::Mat Noise(cv::Size size) {
  cv::Mat image(size, CV_8UC3);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, 256);
  return image;
}

cv::Mat Discs(int seed) {
  cv::RNG random(seed);
  cv::Mat image = Plain({500, 400}, 128);
  for (int i = 0; i < 150; ++i) {
    const cv::Point center{random.uniform(0, 500), random.uniform(0, 400)};
    const int radius = random.uniform(3, 50);
    cv::circle(image, center, radius, cv::Scalar::all(random.uniform(0, 256)), cv::FILLED);
  }
  return image;
}

cv::Mat Grating(int scale, int direction) {
  const double rate = 2 * std::numbers::pi * 0.3 / std::pow(1.85, scale);
  const double angle = direction * std::numbers::pi / 8;
  return Drawn(256, [&](int x, int y) {
    return 128 + (60 * std::sin(rate * ((x * std::cos(angle)) + (y * std::sin(angle)))));
  });
}

int Largest(const std::vector<float>& values) {
  return std::ranges::max_element(values) - values.begin();
}

// Runs on each instruction set that is compiled in and that this CPU has.
class GistTargetTest : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

INSTANTIATE_TEST_SUITE_P(Targets, GistTargetTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) { return hwy::TargetName(info.param); });

TEST_P(GistTargetTest, DrawnPicturesAreWithinTheBudget) {
  const std::vector<cv::Mat> pictures = {
      Discs(1),
      Noise({256, 256}),
      Noise({7, 5}),
      Grating(0, 3),
      Grating(3, 0),
      Drawn(256, [](int x, int y) { return (x / 16 + y / 16) % 2 * 255; }),
      Drawn(256, [](int x, int /*y*/) { return x < 64 ? 0 : 255; }),
      Drawn(256, [](int x, int y) { return x == 127 && y == 64 ? 255 : 0; })};
  for (size_t i = 0; i < pictures.size(); ++i) {
    EXPECT_LT(RelativeError(Gist(pictures[i]), PlainGist(pictures[i])), kBudget) << i;
  }
}

TEST_P(GistTargetTest, PhotosAreWithinTheBudget) {
  SKIP_WITHOUT_DATA("scene15/train");
  for (const char* scene : {"Coast", "Forest", "Office", "TallBuilding"}) {
    const fs::directory_iterator folder(DataFolder() / "scene15/train" / scene);
    const fs::path path = std::ranges::min(std::vector<fs::path>(begin(folder), end(folder)));
    ASSERT_OK_AND_ASSIGN(const std::string bytes, ReadFile(path));
    ASSERT_OK_AND_ASSIGN(const Picture photo, DecodeImage(bytes));
    EXPECT_LT(RelativeError(Gist(photo.pixels), PlainGist(photo.pixels)), kPhotoBudget) << path;
  }
}

TEST(GistTest, AGratingExcitesItsOwnFilterMost) {
  for (int filter = 0; filter < 32; ++filter) {
    EXPECT_EQ(Largest(Gist(Grating(filter / 8, filter % 8))) / 16, filter);
  }
}

TEST(GistTest, CellsGoRowByRow) {
  cv::Mat image = Plain({256, 256}, 128);
  Noise({64, 64}).copyTo(image(cv::Rect(192, 64, 64, 64)));
  EXPECT_EQ(Largest(Gist(image)) % 16, 7);
}

TEST(GistTest, APlainPictureHasNoEnergy) {
  for (const int level : {0, 90, 255}) EXPECT_THAT(Gist(Plain({500, 400}, level)), Each(Le(1e-4)));
}

TEST(GistTest, ThreadsDoNotDisturbEachOther) {
  const auto repeat = [](const cv::Mat& image, const std::vector<float>& alone) {
    for (int i = 0; i < 20; ++i) EXPECT_EQ(Gist(image), alone);
  };
  const std::vector<float> first = Gist(Discs(1));
  const std::jthread other(repeat, Discs(2), Gist(Discs(2)));
  repeat(Discs(1), first);
}

TEST(GlobalFeaturesTest, AnyShapeGivesValuesInRange) {
  for (const cv::Size size : {cv::Size(1, 1), {1, 900}, {6400, 400}, {3, 2}, {256, 256}}) {
    EXPECT_THAT(Gist(Noise(size)), AllOf(SizeIs(kGistSize), Each(AllOf(Ge(0), Le(10))))) << size;
    EXPECT_THAT(Sharpness(Noise(size)), AllOf(SizeIs(kSharpnessSize), Each(AllOf(Ge(0), Le(1)))))
        << size;
  }
}

TEST(GlobalFeaturesTest, AViewGivesTheValuesOfItsCopy) {
  const cv::Mat view = Discs(1)(cv::Rect(9, 7, 256, 256));
  EXPECT_EQ(Gist(view), Gist(view.clone()));
  EXPECT_EQ(Sharpness(view), Sharpness(view.clone()));
}

// One straight ramp in the middle of each block's rows, rising and falling in turn.
cv::Mat Ramps(int width, int contrast) {
  return Drawn(256, [=](int x, int /*y*/) {
    const int rise = std::clamp((x % 64) - 30, 0, width) * contrast / width;
    return 20 + (x / 64 % 2 == 0 ? rise : contrast - rise);
  });
}

TEST(SharpnessTest, RampsGiveTheFormulasValue) {
  struct Case {
    int width;
    int contrast;
    double noticeable_width;
  };
  for (const Case ramp : {Case{1, 200, 3}, {5, 200, 3}, {10, 200, 3}, {5, 50, 5}, {3, 51, 3}}) {
    const double blur = ramp.width / ramp.noticeable_width * std::pow(16 * 64, 1 / 3.6);
    const double sharpness = 16 / blur;
    EXPECT_NEAR(Sharpness(Ramps(ramp.width, ramp.contrast))[0], sharpness / (sharpness + 1), 1e-6)
        << ramp.width << " " << ramp.contrast;
  }
}

TEST(SharpnessTest, FallsAsBlurGrows) {
  for (int seed = 1; seed <= 4; ++seed) {
    float before = Sharpness(Discs(seed))[0];
    for (const double deviation : {1.5, 3.0, 6.0}) {
      cv::Mat blurred;
      cv::GaussianBlur(Discs(seed), blurred, {}, deviation);
      const float after = Sharpness(blurred)[0];
      EXPECT_LT(after, before) << seed << " " << deviation;
      before = after;
    }
  }
}

TEST(SharpnessTest, IsZeroWithoutEdges) {
  EXPECT_EQ(Sharpness(Plain({500, 400}, 90))[0], 0);
  // The steps of a faint gradient, and a speck that is under 0.2% of its block.
  EXPECT_EQ(Sharpness(Drawn(256, [](int x, int /*y*/) { return 100 + (x / 20); }))[0], 0);
  EXPECT_EQ(Sharpness(Drawn(256, [](int x, int y) { return x == 30 && y == 30 ? 255 : 0; }))[0], 0);
}

TEST(SharpnessTest, MeasuresExposure) {
  constexpr std::array kLevels = {15, 15, 15, 15, 16, 100, 249, 250};
  const cv::Mat bands = Drawn(256, [&](int /*x*/, int y) { return kLevels[y / 32]; });
  EXPECT_THAT(Sharpness(bands), ElementsAre(0, FloatNear(675.0 / 8 / 255, 1e-6),
                                            FloatNear(1.0 / 8, 1e-6), FloatNear(0.5, 1e-6)));
  const cv::Mat red(400, 400, CV_8UC3, cv::Scalar(255, 0, 0));
  EXPECT_NEAR(Sharpness(red)[1], 0.299, 0.002);
}

}  // namespace
}  // namespace tagbank
