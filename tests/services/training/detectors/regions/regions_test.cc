#include <png.h>

#include <bit>
#include <opencv2/core.hpp>

#include "services/features/classic/stuff/networks.h"
#include "services/training/detectors/regions/cell_sample.h"
#include "services/training/detectors/regions/fit_network.h"
#include "services/training/detectors/regions/mask_file.h"
#include "services/training/detectors/regions/pixel_accuracy.h"
#include "services/training/detectors/regions/train.h"
#include "tests/services/features/image/pictures.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// A palette has greys that are not their own indices.
std::string Png(const cv::Mat& values, int type = PNG_COLOR_TYPE_GRAY, int depth = 8,
                int interlace = PNG_INTERLACE_NONE) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto write = [](png_structp to, png_bytep data, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(to))->append(data, data + size);
  };
  png_set_write_fn(png, &bytes, write, [](png_structp) {});
  png_set_IHDR(png, info, values.cols, values.rows, depth, type, interlace, 0, 0);
  const std::vector<png_color> palette(256, {.red = 99, .green = 99, .blue = 99});
  if (type == PNG_COLOR_TYPE_PALETTE) png_set_PLTE(png, info, palette.data(), 1 << depth);
  std::vector<png_bytep> rows(values.rows);
  for (int y = 0; y < values.rows; ++y) rows[y] = const_cast<png_bytep>(values.ptr(y));
  png_set_rows(png, info, rows.data());
  const int swap = std::endian::native == std::endian::little ? PNG_TRANSFORM_SWAP_ENDIAN : 0;
  png_write_png(png, info, PNG_TRANSFORM_PACKING | swap, nullptr);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

cv::Mat RandomValues(cv::Size size, int type, int limit) {
  cv::Mat values(size, type);
  cv::RNG(1).fill(values, cv::RNG::UNIFORM, 0, limit);
  return values;
}

void ExpectMask(const std::string& bytes, cv::Size size, const cv::Mat& expected) {
  ASSERT_OK_AND_ASSIGN(const cv::Mat1i mask, DecodeMask(bytes, size));
  EXPECT_EQ(Difference(mask, cv::Mat1i(expected)), 0);
}

TEST(MaskFile, GivesTheStoredValuesOfEveryKindOfPng) {
  const cv::Size size(37, 21);
  for (const int interlace : {PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7}) {
    for (const int depth : {1, 2, 4, 8}) {
      const cv::Mat values = RandomValues(size, CV_8U, 1 << depth);
      ExpectMask(Png(values, PNG_COLOR_TYPE_GRAY, depth, interlace), size, values);
      ExpectMask(Png(values, PNG_COLOR_TYPE_PALETTE, depth, interlace), size, values);
    }
  }
  const cv::Mat deep = RandomValues(size, CV_16U, 3000);
  ExpectMask(Png(deep, PNG_COLOR_TYPE_GRAY, 16), size, deep);
  const cv::Mat grey = RandomValues(size, CV_8U, 256);
  cv::Mat rgba;
  cv::cvtColor(grey, rgba, cv::COLOR_GRAY2RGBA);
  ExpectMask(Png(rgba, PNG_COLOR_TYPE_RGBA), size, grey);
}

TEST(MaskFile, SamplesALargeMaskWithoutMixingValues) {
  const cv::Mat small = RandomValues({kMaskSide, kMaskSide}, CV_8U, 2);
  cv::Mat large;
  cv::resize(small, large, {}, 2, 3, cv::INTER_NEAREST_EXACT);
  for (const int interlace : {PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7}) {
    ExpectMask(Png(large, PNG_COLOR_TYPE_PALETTE, 1, interlace), large.size(), small);
  }
}

TEST(MaskFile, NamesWhatIsWrong) {
  const cv::Size size(30, 20);
  const std::string good = Png(RandomValues(size, CV_8U, 256));
  EXPECT_THAT(DecodeMask(good, {31, 20}), IsInvalid("is 30 x 20, and its picture 31 x 20"));
  EXPECT_THAT(DecodeMask(good, {20, 30}), IsInvalid("EXIF"));
  EXPECT_THAT(DecodeMask(Png(Noise(size), PNG_COLOR_TYPE_RGB), size), IsInvalid("holds colours"));
  EXPECT_THAT(DecodeMask("GIF89a and so on", size), IsInvalid("not a PNG"));
  for (size_t length = 0; length < good.size() - 30; length += 7) {
    EXPECT_THAT(DecodeMask(good.substr(0, length), size), IsInvalid("damaged"));
  }
}

TEST(CellShares, CountOnlyLabelledPixels) {
  cv::Mat1i labels(28, 28, kUnlabelled);
  labels(0, 0) = 1;
  labels(0, 2) = labels(0, 3) = labels(1, 2) = 0;
  labels(1, 3) = kBackground;
  labels(2, 0) = labels(3, 0) = 1;
  Matrix expected = Matrix::Zero(196, 3);
  expected.row(1) << 0.75, 0, 0.25;
  expected.row(14) << 0, 1, 0;
  EXPECT_EQ(CellShares(labels, 2), expected);
  EXPECT_EQ(CellShares(cv::Mat1i(1, 1, 1), 2).col(1).sum(), 196);
}

TEST(HoldOut, LeavesEachClassOnBothSides) {
  const std::vector<std::vector<int>> by_class = {
      {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, {3, 7}, {5}, {8, 9, 10}};
  const std::vector<bool> held = HoldOut(by_class, 12);
  std::vector<int> counts(by_class.size());
  for (size_t label = 0; label < by_class.size(); ++label) {
    for (const int image : by_class[label]) counts[label] += held[image] ? 1 : 0;
  }
  EXPECT_THAT(counts, ElementsAre(3, 1, testing::_, 1));
}

TEST(FitNetwork, LearnsWhatNoLineSeparatesInTheCellsOwnUnits) {
  Matrix cells(6000, kCellValues);
  cv::RNG(2).fill(cv::Mat1f(6000, kCellValues, cells.data()), cv::RNG::UNIFORM, 90, 110);
  cells.col(5).setConstant(3);
  const auto truth = [&](int row) { return (cells(row, 0) > 100) != (cells(row, 1) > 100); };
  std::vector<int> positives;
  std::vector<int> negatives;
  for (int row = 0; row < 5000; ++row) (truth(row) ? positives : negatives).push_back(row);
  const Matrix odds =
      StuffNetworks(FitNetwork(cells, CellScale::Of(cells), positives, negatives)).LogOdds(cells);
  int right = 0;
  for (int row = 5000; row < 6000; ++row) right += (odds(row, 0) > 0) == truth(row) ? 1 : 0;
  EXPECT_GT(right, 850);
}

TEST(FitNetwork, GivesARareClassItsOwnOdds) {
  const Matrix cells = Matrix::Ones(1000, kCellValues);
  const Matrix filter =
      FitNetwork(cells, CellScale::Of(cells), std::vector(1, 0), std::vector(999, 1));
  EXPECT_NEAR(StuffNetworks(filter).LogOdds(cells)(0, 0), -std::log(999.0), 0.3);
}

class Masks : public testing::Test, public Reporter {
 protected:
  void Note(std::string_view message) override { notes_.emplace_back(message); }

  void Write(const fs::path& name, std::string_view bytes) {
    CHECK_OK(MakeFolder((folder_ / name).parent_path()));
    CHECK_OK(WriteFile(folder_ / name, bytes, /*sync=*/false));
  }

  // Each quarter is of a random class: 1 has upright stripes, 2 level ones and 3 none. They share
  // their mean colour. Value 4 marks one cell at random, and so cannot be learnt.
  void WriteScenes(const std::string& part, int count) {
    for (int i = 0; i < count; ++i) {
      cv::Mat1b mask(112, 112);
      for (int quarter = 0; quarter < 4; ++quarter) {
        mask(cv::Rect2i(quarter % 2 * 56, quarter / 2 * 56, 56, 56)) = random_.uniform(1, 4);
      }
      cv::Mat3b pixels(mask.size());
      const int base = random_.uniform(80, 160);
      for (int y = 0; y < mask.rows; ++y) {
        for (int x = 0; x < mask.cols; ++x) {
          const int stripe = mask(y, x) == 3 ? 0 : ((mask(y, x) == 1 ? x : y) / 2 % 2 * 60) - 30;
          pixels(y, x) = cv::Vec3b::all(base + stripe + random_.uniform(0, 12));
        }
      }
      mask(cv::Rect2i(random_.uniform(0, 14) * 8, random_.uniform(0, 14) * 8, 8, 8)) = 4;
      Write(absl::StrCat(part, "/images/", i, ".png"), Png(pixels, PNG_COLOR_TYPE_RGB));
      Write(absl::StrCat(part, "/masks/", i, ".png"), Png(mask));
    }
  }

  void WritePair(const std::string& name, const cv::Mat1b& mask) {
    Write("images/" + name + ".png", Png(Noise(mask.size()), PNG_COLOR_TYPE_RGB));
    Write("masks/" + name + ".png", Png(mask));
  }

  absl::StatusOr<MaskSet> Open(std::string_view classes) {
    Write("classes.txt", classes);
    return MaskSet::Open(folder_.path(), Purpose::kTraining);
  }

  absl::StatusOr<TrainedDetectors> Train(int threads, const fs::path& test = {},
                                         std::optional<float> min_score = {}) {
    WorkerPool pool(threads);
    const FeatureCache cache("", Precision::kFp32);
    return TrainStuffDetectors({.data = folder_.path(),
                                .test = test,
                                .min_score = min_score,
                                .cache = cache,
                                .pool = pool,
                                .reporter = *this});
  }

  ScratchFolder folder_;
  WorkerPool pool_{2};
  cv::RNG random_{4};
  std::vector<std::string> notes_;
};

TEST_F(Masks, LearnsTexturesAndDropsWhatCannotBeLearnt) {
  Write("classes.txt", "void\nupright\nlevel\nplain\nchance\nabsent\n");
  WriteScenes("train", 16);
  WriteScenes("test", 5);
  ASSERT_OK_AND_ASSIGN(const TrainedDetectors trained, Train(2, folder_.path()));
  EXPECT_THAT(trained.detectors.spec.objects(), ElementsAre("upright", "level", "plain"));
  EXPECT_THAT(trained.report, Contains(testing::MatchesRegex("chance: .*dropped.*right 0.0%")));
  EXPECT_THAT(trained.report, Contains(HasSubstr("absent: 0 images, skipped")));
  EXPECT_THAT(trained.report.back(), testing::MatchesRegex(".*all classes: 9[5-9].*"));

  // Neither the threads nor the test set have a say.
  ASSERT_OK_AND_ASSIGN(const TrainedDetectors again, Train(1, {}, /*min_score=*/0));
  ASSERT_EQ(again.detectors.filters.rows(), 4);
  EXPECT_TRUE(again.detectors.filters.topRows(3) == trained.detectors.filters);
}

TEST_F(Masks, FindsTheLayouts) {
  EXPECT_FALSE(HasMasks(folder_ / "nowhere"));
  Write("train/images/a.png", "");
  EXPECT_FALSE(HasMasks(folder_.path()));
  EXPECT_THAT(Train(1), IsInvalid("expected images/ and masks/"));
  Write("train/masks/a.png", "");
  EXPECT_TRUE(HasMasks(folder_.path()));
  EXPECT_THAT(Train(1), IsInvalid("has no classes.txt"));
  ASSERT_OK(Open("sky\n"));
  ASSERT_OK(MaskSet::Open(folder_ / "train/", Purpose::kTraining));
  EXPECT_THAT(Train(1, folder_.path()), IsInvalid("no single part for evaluation"));
  EXPECT_THAT(Train(1, folder_ / "train"), IsInvalid("is the training set"));
  EXPECT_THAT(Train(1), IsInvalid("none of the 1 images can be used"));
}

TEST_F(Masks, ReadsClassListsAsPeopleWriteThem) {
  WritePair("a", (cv::Mat1b(1, 6) << 0, 1, 2, 3, 4, 255));
  for (const char* text :
       {"void\nsky\nbackground\n3d sign\nsky",
        "\xEF\xBB\xBFUnlabeled\r\nsky \r\n\r\n_background_\r\n3d sign\r\nSKY\r\n\r\n",
        "# Classes\n0 ignore\n1: sky\n2,Background\n3\t3d sign\n4. sky\n"}) {
    ASSERT_OK_AND_ASSIGN(const MaskSet set, Open(text));
    EXPECT_THAT(set.classes(), ElementsAre("sky", "3d sign"));
    ASSERT_OK_AND_ASSIGN(const MaskedPicture picture, set.Load(0, 1));
    EXPECT_THAT(std::vector<int>(picture.labels),
                ElementsAre(kUnlabelled, 0, kBackground, 1, 0, kUnlabelled));
  }
  EXPECT_THAT(Open("Classes\nvoid\nsky\n"), IsInvalid("\"Classes\" looks like a title"));
  ASSERT_OK(Open("0 animal\nbackground\nsky\n"));
  EXPECT_THAT(Open("void\n"), IsInvalid("names no class"));
  EXPECT_THAT(Open("1 sky\n2 sea\n"), IsInvalid("line 1: \"1 sky\" stands where the value 0"));
  EXPECT_THAT(Open("sky\ncaf\xE9\n"), IsInvalid("not UTF-8"));
}

TEST_F(Masks, NamesAndSkipsBadPairs) {
  const cv::Mat1b mask = (cv::Mat1b(2, 3) << 0, 0, 0, 1, 1, 1);
  for (const char* name : {"a", "b", "c", "d", "e", "more/f"}) WritePair(name, mask);
  fs::remove(folder_ / "masks/b.png");
  Write("masks/c.png", Png(cv::Mat1b(4, 4, uint8_t{0})));
  Write("masks/d.png", Png(mask * 7));
  Write("images/e.png", "no picture");
  ASSERT_OK_AND_ASSIGN(const MaskSet set, Open("sky\nsea\n"));
  ASSERT_OK_AND_ASSIGN(const CellSample sample, SampleCells(set, pool_, *this));
  EXPECT_THAT(PicturesByClass(sample, 2), testing::Each(ElementsAre(0, 5)));
  EXPECT_THAT(notes_,
              ElementsAre(HasSubstr("b.png has no mask"), HasSubstr("c.png: the mask is 4 x 4"),
                          HasSubstr("d.png: the mask has the value 7"), HasSubstr("images/e.png")));
  ASSERT_OK_AND_ASSIGN(const CellSample few, SampleCells(set, pool_, *this, /*max_cells=*/60));
  EXPECT_EQ(few.cells.rows(), 20);
}

TEST_F(Masks, RefusesMasksWithOneClass) {
  WritePair("a", (cv::Mat1b(1, 2) << 0, 255));
  ASSERT_OK(Open("background\ncrack\n"));
  EXPECT_THAT(Train(1), IsInvalid("255 is unlabelled"));
}

TEST_F(Masks, MatchATurnedPhotoAsItIsShown) {
  for (const char* name : {"images/a.jpg", "images/b.jpg"}) {
    Write(name, Encode(Gradient({40, 20}), ".jpg", {.orientation = 6}));
  }
  Write("masks/a.png", Png(cv::Mat1b(40, 20, uint8_t{0})));
  Write("masks/b.png", Png(cv::Mat1b(20, 40, uint8_t{0})));
  ASSERT_OK_AND_ASSIGN(const MaskSet set, Open("sky\n"));
  ASSERT_OK_AND_ASSIGN(const MaskedPicture picture, set.Load(0, 400));
  EXPECT_EQ(picture.pixels.size(), picture.labels.size());
  EXPECT_THAT(set.Load(1, 400), IsInvalid("after EXIF rotation"));
}

TEST_F(Masks, CountsTestPixelsByClassName) {
  WritePair("a", cv::Mat1b(1, 1, uint8_t{0}));
  ASSERT_OK_AND_ASSIGN(const MaskSet training, Open("sky\nsea\n"));
  Write("other/classes.txt", "Sea\nboat\nsky\n");
  Write("other/images/a.png", Png(Noise({7, 1}), PNG_COLOR_TYPE_RGB));
  Write("other/masks/a.png", Png((cv::Mat1b(1, 7) << 0, 0, 0, 1, 2, 2, 255)));
  ASSERT_OK_AND_ASSIGN(const MaskSet test, MaskSet::OpenTest(folder_ / "other", training));
  Matrix always_sea = Matrix::Zero(2, kStuffFilterSize);
  always_sea(1, kStuffFilterSize - 1) = 1;
  ASSERT_OK_AND_ASSIGN(const auto counts, CountRightPixels(test, always_sea, {0, 1}, pool_, *this));
  EXPECT_THAT(counts, ElementsAre(testing::FieldsAre(0, 2), testing::FieldsAre(3, 3)));

  Write("other/classes.txt", "boat\n");
  EXPECT_THAT(MaskSet::OpenTest(folder_ / "other", training), IsInvalid("none of the training"));
}

}  // namespace
}  // namespace tagbank
