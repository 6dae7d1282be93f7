#include "services/features/classic/hog/hog.h"

#include <hwy/targets.h>

#include <cstring>
#include <limits>
#include <numeric>
#include <opencv2/core.hpp>
#include <random>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "services/features/classic/hog/detector.h"
#include "services/features/classic/hog/hog_bank.h"
#include "services/features/classic/hog/pyramid.h"
#include "services/features/classic/hog/release.h"
#include "services/features/image/decode.h"
#include "tests/services/features/classic/hog/plain_hog.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

constexpr size_t kObjectValues = 6 * 2 * 21;

void OnEveryTarget(absl::FunctionRef<void()> check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

cv::Mat Noise(int rows, int columns, int type = CV_8UC3) {
  cv::Mat pixels(rows, columns, type);
  cv::RNG(rows + columns).fill(pixels, cv::RNG::UNIFORM, 0, 256);
  return pixels;
}

RootFilter RandomFilter(int rows, int columns, int seed = 0) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal(0, 0.02F);
  RootFilter filter{.weights = {.rows = rows, .columns = columns}, .offset = 50 * normal(random)};
  filter.weights.values.resize(filter.weights.Index(rows, 0));
  for (float& value : filter.weights.values) value = normal(random);
  return filter;
}

Matrix Filters(const std::vector<HogDetector>& detectors) {
  return MakeHogDetectors(std::vector<std::string>(detectors.size(), "x"), detectors)->filters;
}

TEST(Hog, MatchesThePlainOneAtAwkwardSizes) {
  for (const auto& [rows, columns] : {std::pair(20, 20), {27, 35}, {44, 33}, {32, 50}, {21, 67}}) {
    // Fractional pixels leave no ties between directions or colours.
    const cv::Mat pixels = Noise(rows, columns, CV_32FC3);
    const HogMap expected = plain::Hog(pixels);
    OnEveryTarget([&] {
      const HogMap map = Hog(pixels);
      EXPECT_EQ(map.rows, expected.rows);
      EXPECT_EQ(map.columns, expected.columns);
      EXPECT_THAT(map.values, Pointwise(FloatNear(1e-5), expected.values));
    });
  }
}

TEST(Hog, AnUprightGradientGoesToTheFirstOfItsTwoDirections) {
  cv::Mat3b ramp(24, 24);
  for (int y = 0; y < ramp.rows; ++y) ramp.row(y).setTo(cv::Scalar::all(10 * y));
  std::vector<float> expected(kHogChannels, 0.2357F * 0.2F);
  std::fill_n(expected.begin(), kHogSigned + kHogUnsigned, 0);
  expected[4] = expected[kHogSigned + 4] = 0.4F;
  OnEveryTarget([&] { EXPECT_THAT(Hog(ramp).values, Pointwise(FloatNear(1e-6), expected)); });
}

TEST(Hog, ReadsPartOfAPicture) {
  const cv::Mat part = Noise(60, 60, CV_32FC3)(cv::Rect(3, 5, 41, 30));
  EXPECT_EQ(Hog(part), Hog(part.clone()));
}

TEST(Hog, IsEmptyWithoutAnInnerCell) {
  EXPECT_EQ(Hog(Noise(19, 100)), HogMap{});
  EXPECT_EQ(Hog(Noise(100, 1)), HogMap{});
  EXPECT_EQ(Hog(cv::Mat()), HogMap{});
}

TEST(HogPyramid, HasTheReleasesSizesAndABoundedLongSide) {
  std::vector<std::pair<int, int>> sizes;
  for (const HogMap& level : HogPyramid(Noise(375, 500))) {
    sizes.emplace_back(level.rows, level.columns);
  }
  EXPECT_EQ(sizes, (decltype(sizes){{48, 65}, {33, 45}, {23, 31}, {16, 22}, {11, 15}, {7, 10}}));
  EXPECT_EQ(HogPyramid(Noise(1, 20000))[0].columns, 798);
}

TEST(HogPyramid, ShrinksAsOpenCvAveragesAreas) {
  const cv::Mat rgb = Noise(400, 533);
  const auto levels = HogPyramid(rgb);
  const cv::Mat second = Resize(cv::Mat3f(rgb), {377, 283});
  const auto difference = [](const HogMap& a, const HogMap& b) {
    return (AsVector(a.values) - AsVector(b.values)).cwiseAbs().mean();
  };
  EXPECT_LT(difference(levels[1], Hog(second)), 1e-5);
  EXPECT_LT(difference(levels[3], Hog(Resize(second, {189, 142}))), 1e-5);
}

TEST(FilterResponse, MatchesDotProducts) {
  const HogMap map = Hog(Noise(50, 70));
  for (const auto& [rows, columns, pad] : {std::array{1, 1, 0}, {4, 3, 0}, {2, 5, 3}, {9, 12, 3}}) {
    const RootFilter filter = RandomFilter(rows, columns);
    const Matrix response = FilterResponse(map, filter, pad, pad + 1);
    ASSERT_EQ(response.rows(), map.rows + (2 * pad) - rows + 1);
    ASSERT_EQ(response.cols(), map.columns + (2 * (pad + 1)) - columns + 1);
    for (int r = 0; r < response.rows(); ++r) {
      for (int c = 0; c < response.cols(); ++c) {
        EXPECT_NEAR(response(r, c), plain::Score(map, filter, r - pad, c - pad - 1), 1e-5);
      }
    }
  }
}

TEST(FilterResponse, HandlesMapsSmallerThanTheFilter) {
  const RootFilter filter = RandomFilter(2, 2);
  EXPECT_EQ(FilterResponse(Hog(Noise(24, 80)), filter).size(), 0);
  EXPECT_TRUE(FilterResponse(HogMap{}, filter, 1, 1) == Matrix::Constant(1, 1, filter.offset));
}

TEST(HogDetector, ComesBackFromItsPaddedRow) {
  const std::vector<HogDetector> detectors = {{{RandomFilter(2, 3)}},
                                              {{RandomFilter(4, 1, 1), RandomFilter(3, 5, 2)}}};
  ASSERT_OK_AND_ASSIGN(const Detectors bank, MakeHogDetectors({"cat", "dog"}, detectors));
  EXPECT_EQ(bank.spec.name(), "hog-bank");
  EXPECT_THAT(bank.spec.objects(), ElementsAre("cat", "dog"));
  EXPECT_THAT(bank.spec.windows(), ElementsAre(2, 2, 3, 3, 4, 4, 6, 6, 9, 9, 13, 13));
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(UnpackDetector(RowOf(bank.filters, i)).value(), detectors[i]);
}

TEST(HogDetector, BadOnesAreNotPacked) {
  const RootFilter good = RandomFilter(1, 1);
  EXPECT_THAT(PackDetector({}), IsInvalid("components, not 0"));
  EXPECT_THAT(PackDetector({{good, good, good}}), IsInvalid("components, not 3"));
  EXPECT_THAT(PackDetector({{RandomFilter(65, 1)}}), IsInvalid("rows, not 65"));
  EXPECT_THAT(MakeHogDetectors({"cat"}, {}), IsInvalid("1 names for 0"));
  EXPECT_THAT(MakeHogDetectors({"cat"}, {{}}), IsInvalid("cat: "));
}

TEST(HogDetector, DamagedRowsAreRefused) {
  ASSERT_OK_AND_ASSIGN(const std::vector<float> row, PackDetector({{RandomFilter(2, 2)}}));
  for (size_t size = 0; size < row.size(); ++size) {
    EXPECT_THAT(UnpackDetector({row.data(), size}), IsInvalid("HOG"));
  }
  const auto with = [&](size_t index, float value) {
    std::vector<float> changed = row;
    changed[index] = value;
    return UnpackDetector(changed);
  };
  EXPECT_THAT(with(0, 2), IsInvalid("cut short"));
  EXPECT_THAT(with(1, 1), IsInvalid("after its last filter"));
  EXPECT_THAT(with(1, 1.5F), IsInvalid("rows, not 1.5"));
  EXPECT_THAT(with(2, -1e30F), IsInvalid("columns"));
  EXPECT_THAT(with(3, std::numeric_limits<float>::quiet_NaN()), IsInvalid("must be numbers"));
  EXPECT_THAT(with(9, 1e30F), IsInvalid("must be numbers"));
}

// Enough filters for two groups, with a lone component, and a filter larger than the last levels.
std::vector<HogDetector> MixedDetectors() {
  std::vector<HogDetector> detectors = {{{RandomFilter(13, 2)}}, {{RandomFilter(2, 15)}}};
  for (int i = 0; i < 9; ++i) {
    detectors.push_back({{RandomFilter(1 + (i % 4), 1 + (i % 5), i), RandomFilter(3, 1 + i, -i)}});
  }
  return detectors;
}

TEST(HogBank, IsWithinItsErrorBudgetOnEveryTarget) {
  const std::vector<HogDetector> detectors = MixedDetectors();
  ASSERT_OK_AND_ASSIGN(const PixelFeature bank, MakeHogBank(Filters(detectors), {}));
  const cv::Mat pixels = Resize(Noise(30, 37), {457, 400});
  const auto levels = HogPyramid(pixels);
  std::vector<float> expected;
  for (const HogDetector& detector : detectors) {
    std::ranges::copy(plain::BankValues(levels, detector), std::back_inserter(expected));
  }
  OnEveryTarget([&] { EXPECT_THAT(bank(pixels), Pointwise(FloatNear(0.006), expected)); });
}

TEST(HogBank, LeavesUnwantedObjectsZeroAndTheRestUnchanged) {
  const Matrix filters = Filters(MixedDetectors());
  const cv::Mat pixels = Noise(40, 30);
  std::vector<float> expected = MakeHogBank(filters, {}).value()(pixels);
  std::vector<bool> wanted(filters.rows());
  EXPECT_EQ(MakeHogBank(filters, wanted).value()(pixels), std::vector<float>(expected.size()));
  wanted[1] = wanted[6] = true;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!wanted[i / kObjectValues]) expected[i] = 0;
  }
  EXPECT_EQ(MakeHogBank(filters, wanted).value()(pixels), expected);
}

TEST(HogBank, GivesTheOffsetForFlatPicturesOfAnyShape) {
  const RootFilter filter = RandomFilter(3, 4);
  ASSERT_OK_AND_ASSIGN(const PixelFeature bank, MakeHogBank(Filters({{{filter}}}), {}));
  for (const cv::Size size : {cv::Size(1, 1), {20000, 1}, {1, 20000}}) {
    const std::vector<float> values = bank(cv::Mat(size, CV_8UC3, cv::Scalar::all(128)));
    EXPECT_EQ(values.size(), kObjectValues);
    EXPECT_THAT(values, Each(FloatNear(filter.offset, 1e-3)));
  }
}

TEST(HogBank, SumsOfTheLargestFilterDoNotOverflow) {
  RootFilter filter = RandomFilter(kMaxFilterSide, kMaxFilterSide);
  const cv::Mat pixels = Noise(400, 400);
  for (const float weight : {kMaxFilterValue, 0.0F}) {
    std::ranges::fill(filter.weights.values, weight);
    const double whole = plain::Score(HogPyramid(pixels)[0], filter, 0, 0);
    EXPECT_NEAR(MakeHogBank(Filters({{{filter}}}), {}).value()(pixels)[0], whole,
                0.03 * std::abs(whole));
  }
}

TEST(HogBank, RefusesFiltersOfAnotherFeature) {
  EXPECT_THAT(MakeHogBank(Matrix::Constant(2, 768, 0.5F), {}), IsInvalid("object 1: "));
  EXPECT_THAT(MakeHogBank(Matrix(2, 0), {}), IsInvalid("cut short"));
  EXPECT_THAT(MakeHogBank(Matrix(2, 0), {true}), IsInvalid("1 flags for 2"));
}

class Release : public ::testing::Test {
 protected:
  // One 2x3 filter, whose weights count up from 0.
  static std::string Model() {
    std::vector<int> weights(2 * 3 * kHogChannels);
    std::iota(weights.begin(), weights.end(), 0);
    return absl::StrCat(
        "model<sbin, rootfilters, offsets> = <\n sbin[1, 1] = [8],\n rootfilters{1, 1} = {\n",
        "<size, w> = <\n size[1, 2] = [2, 3],\n w[2, 3, 31] = [", absl::StrJoin(weights, ", "),
        "]\n>\n},\n offsets{1, 1} = {\n<w> = <\n w[1, 1] = [-2.5]\n>\n},\n",
        " blocksizes[1, 1] = [1],\n numcomponents[1, 1] = [1],\n partfilters{0, 0} = {\n}\n>\n");
  }

  absl::StatusOr<Detectors> Read(std::string_view list, std::string_view model = Model()) {
    RETURN_IF_ERROR(MakeFolder(folder_ / "models"));
    RETURN_IF_ERROR(WriteFile(folder_ / "objectlist.txt", list, false));
    for (const char* name : {"1_hard.text", "2_hard.text", "3_hard.text"}) {
      RETURN_IF_ERROR(WriteFile(folder_ / "models" / name, model, false));
    }
    return ReadRelease(folder_.path());
  }

  ScratchFolder folder_;
};

TEST_F(Release, ReadsColumnMajorWeightsAndTellsNamesApart) {
  EXPECT_FALSE(IsReleaseFolder(folder_.path()));
  ASSERT_OK_AND_ASSIGN(const Detectors bank, Read("Object Names:\n3-mouse\n1-t-shirt\n2-Mouse\n"));
  EXPECT_TRUE(IsReleaseFolder(folder_.path()));
  EXPECT_THAT(bank.spec.objects(), ElementsAre("mouse (3)", "t-shirt", "Mouse (2)"));
  ASSERT_OK_AND_ASSIGN(const HogDetector detector, UnpackDetector(RowOf(bank.filters, 0)));
  EXPECT_EQ(detector.components.at(0).offset, -2.5);
  EXPECT_EQ(detector.components.at(0).weights.At(1, 2)[4], 1 + (2 * 2) + (4 * 6));
}

TEST_F(Release, ReadsFilesSavedOnWindows) {
  ASSERT_OK_AND_ASSIGN(const Detectors bank, Read("\uFEFF1-cat\r\n\r\n2 - dog",
                                                  absl::StrReplaceAll(Model(), {{"\n", "\r\n"}})));
  EXPECT_THAT(bank.spec.objects(), ElementsAre("cat", "dog"));
}

TEST_F(Release, NamesTheFaultInTheList) {
  EXPECT_THAT(Read("Object Names:\n"), IsInvalid("objectlist.txt: it has no line"));
  EXPECT_THAT(Read("1-cat\ndog"), IsInvalid("line 2 is not"));
  EXPECT_THAT(Read("1-"), IsInvalid("line 1 is not"));
  EXPECT_THAT(Read("1-c\033at"), IsInvalid("line 1 is not"));
  EXPECT_THAT(Read("1-cat\n1-dog"), IsInvalid("line 2 repeats"));
  EXPECT_THAT(Read("1-caf\xE9"), IsInvalid("not UTF-8"));
  EXPECT_THAT(Read("4-cat"), FailsWith(absl::StatusCode::kNotFound, "4_hard.text"));
}

TEST_F(Release, NamesTheFaultInAModel) {
  const auto with = [&](std::string_view from, std::string_view to) {
    return Read("1-cat", absl::StrReplaceAll(Model(), {{from, to}}));
  };
  EXPECT_THAT(with("[8]", "[4]"), IsInvalid("1_hard.text: its cells have 4 pixels"));
  EXPECT_THAT(with(", 31]", ", 32]"), IsInvalid("31 channels"));
  EXPECT_THAT(with("w[2,", "w[1e9,"), IsInvalid("1 to 64 cells"));
  EXPECT_THAT(with(" 17,", ""), IsInvalid("185 weights"));
  EXPECT_THAT(with(" 17,", " x,"), IsInvalid("value 18 of a list"));
  EXPECT_THAT(with(" 17,", " NaN,"), IsInvalid("1_hard.text: a HOG filter's weights"));
  EXPECT_THAT(with("ents[1, 1] = [1]", "ents[1, 1] = [2]"), IsInvalid("1 filters for 2"));
  EXPECT_THAT(with("{0, 0}", "{1, 6}"), IsInvalid("part filters"));
  for (size_t size = 0; size < Model().find("{0, 0}"); size += 37) {
    EXPECT_THAT(Read("1-cat", Model().substr(0, size)), IsInvalid("cut short"));
  }
}

TEST(ObjectBank2010, MatchesTheReleasesOwnOutput) {
  SKIP_WITHOUT_DATA("object-bank-2010");
  const fs::path folder = DataFolder() / "object-bank-2010";
  ASSERT_OK_AND_ASSIGN(const Detectors release, ReadRelease(folder));
  ASSERT_OK_AND_ASSIGN(const PixelFeature bank, MakeHogBank(release.filters, {}));
  for (const std::string name : {"ref0", "ref1", "ref2"}) {
    ASSERT_OK_AND_ASSIGN(const std::string jpeg, ReadFile(folder / "reference" / (name + ".jpg")));
    ASSERT_OK_AND_ASSIGN(const Picture picture, DecodeImage(jpeg, {.min_side = kClassicSide}));
    ASSERT_OK_AND_ASSIGN(const std::string npy, ReadFile(folder / "reference" / (name + ".npy")));
    Eigen::ArrayXf expected(177 * kObjectValues);
    const size_t bytes = expected.size() * sizeof(float);
    ASSERT_GT(npy.size(), bytes);
    std::memcpy(expected.data(), &npy[npy.size() - bytes], bytes);

    const std::vector<float> values = bank(picture.pixels);
    ASSERT_EQ(values.size(), expected.size());
    const Eigen::ArrayXf error = (AsVector(values).array() - expected).abs();
    EXPECT_GE((error <= 0.05F).cast<float>().mean(), 0.99) << name;
    EXPECT_LT(error.mean(), 0.002) << name;
  }
}

}  // namespace
}  // namespace tagbank
