#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "services/training/detectors/boxes/latent_svm.h"
#include "services/training/detectors/boxes/train.h"
#include "services/training/detectors/patch_filters.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class BoxFiles : public testing::Test {
 protected:
  fs::path Write(const std::string& name, std::string_view bytes) {
    CHECK_OK(MakeFolder((folder_ / name).parent_path()));
    CHECK_OK(WriteFile(folder_ / name, bytes, /*sync=*/false));
    return folder_ / name;
  }
  void WritePicture(const std::string& name, const cv::Mat& pixels) {
    std::vector<uint8_t> bytes;
    CHECK(cv::imencode(".png", pixels, bytes));
    Write(name, std::string(bytes.begin(), bytes.end()));
  }
  absl::StatusOr<BoxSet> Yolo(std::string_view lines, const std::string& settings = "") {
    Write("images/a.png", "");
    Write("labels/a.txt", lines);
    return ReadBoxes(Write("data.yaml", "names: [cat, dog]\n" + settings), Purpose::kTraining);
  }
  absl::StatusOr<BoxSet> Coco(const std::string& fields) {
    if (!fs::exists(folder_ / "a.png")) WritePicture("a.png", cv::Mat::zeros(50, 100, CV_8UC3));
    return ReadBoxes(Write("coco.json", R"({"annotations": [{"image_id": 4, )" + fields + R"(,
        "category_id": 9}], "images": [{"id": 4, "file_name": "a.png"}],
        "categories": [{"id": 2, "name": "cat"}, {"id": 9, "name": "dog"}]})"),
                     Purpose::kTraining);
  }
  absl::StatusOr<BoxSet> Voc(const std::string& fields) {
    return ReadBoxes(
        Write("a.xml", "<annotation><object><name>cat</name>" + fields + "</object></annotation>"),
        Purpose::kTraining);
  }

  ScratchFolder folder_;
};

TEST_F(BoxFiles, YoloHasBoxesOutlinesAndKeyPoints) {
  const BoxedObject dog = {.label = 1, .box = {0.25, 0.125, 0.75, 0.375}};
  for (const char* lines : {"1 .5 .25 .5 .25", "\xEF\xBB\xBF\r\n1\t.5  .25 .5 .25 # a dog\r\n\r\n",
                            "1 .5 .25 .5 .25 .9", "1 .25 .2 .5 .125 .75 .375",
                            "1 .5 .25 .5 .25\n1 .5 .25 .5 .25\n0 .5 .5 0 .1"}) {
    ASSERT_OK_AND_ASSIGN(const BoxSet set, Yolo(lines));
    EXPECT_THAT(set.objects, ElementsAre(ElementsAre(dog))) << lines;
    EXPECT_FALSE(set.in_pixels);
  }
  ASSERT_OK_AND_ASSIGN(const BoxSet set, Yolo("1 .5 .25 .5 .25 .3 .3 2", "kpt_shape: [1, 3]"));
  EXPECT_THAT(set.objects, ElementsAre(ElementsAre(dog)));
}

TEST_F(BoxFiles, BadYoloBoxesAreNamed) {
  EXPECT_THAT(Yolo("\n1 .5 .5 .5"), IsInvalid("line 2"));
  EXPECT_THAT(Yolo("1 0,5 0,5 0,5 0,5"), IsInvalid("\"0,5\""));
  EXPECT_THAT(Yolo("1 .5 .5 nan .5"), IsInvalid("\"nan\""));
  EXPECT_THAT(Yolo("1 .1 .2 .3 .4 .5 .6 .7"), IsInvalid("7 numbers"));
  EXPECT_THAT(Yolo("1 120 80 40 30"), IsInvalid("shares of the picture"));
  ASSERT_OK(ReadDataset(folder_.path(), Purpose::kTraining));
  EXPECT_THAT(Yolo(""), IsInvalid("found no boxes"));
}

TEST_F(BoxFiles, CocoHasBoxesAndCrowds) {
  ASSERT_OK_AND_ASSIGN(BoxSet set, Coco(R"("segmentation": [[7, 7]], "bbox": [1, 2.5, 30, 40],
                                           "area": 9, "iscrowd": 0)"));
  EXPECT_THAT(set.objects, ElementsAre(ElementsAre(BoxedObject{1, {1, 2.5, 31, 42.5}, false})));
  EXPECT_TRUE(set.in_pixels);
  for (const std::string crowd : {"1", "true"}) {
    ASSERT_OK_AND_ASSIGN(set, Coco(R"("bbox": [1, 2, 3, 4], "iscrowd": )" + crowd));
    EXPECT_TRUE(set.objects[0][0].ignored);
  }
  for (const char* bad : {R"("area": 1)", R"("bbox": [1, 2, 3])", R"("bbox": [1, 2, 3, 4, 5, 6])",
                          R"("bbox": [1, 2, 3, "x"])"}) {
    EXPECT_THAT(Coco(bad), IsInvalid(R"(item 1 of "annotations": expected "bbox")")) << bad;
    ASSERT_OK(ReadDataset(folder_ / "coco.json", Purpose::kTraining));
  }
  EXPECT_THAT(Coco(R"("bbox": [1, 2, 1e60, 4])"), IsInvalid("too large"));
}

TEST_F(BoxFiles, VocCountsPixelsFromOne) {
  ASSERT_OK_AND_ASSIGN(const BoxSet set,
                       Voc("<difficult>1</difficult><bndbox><ymax>40.5</ymax>"
                           "<xmin> 1</xmin><ymin>3</ymin><xmax>9</xmax></bndbox>"));
  EXPECT_THAT(set.objects, ElementsAre(ElementsAre(BoxedObject{0, {0, 2, 9, 40.5}, true})));
  EXPECT_THAT(Voc("<bndbox><xmin>1</xmin></bndbox>"), IsInvalid("<ymin>"));
}

TEST_F(BoxFiles, PixelsBecomeSharesAndTestClassesAreMatchedByName) {
  WorkerPool pool(1);
  Reporter reporter;
  ASSERT_OK(Coco(R"("bbox": [25, 25, 100, 12.5])"));
  const fs::path test = Write("a.xml", R"(<annotation><object><name>Dog</name><bndbox><xmin>1</xmin>
      <ymin>1</ymin><xmax>50</xmax><ymax>50</ymax></bndbox></object></annotation>)");
  ASSERT_OK_AND_ASSIGN(const BoxedData data,
                       ReadBoxedData(folder_ / "coco.json", test, pool, reporter));
  EXPECT_THAT(data.training.images[0].objects, ElementsAre(BoxedObject{1, {0.25, 0.5, 1, 0.75}}));
  EXPECT_THAT(data.test.images[0].objects, ElementsAre(BoxedObject{1, {0, 0, 0.5, 1}}));
  ASSERT_OK(Coco(R"("bbox": [200, 25, 10, 10])"));
  EXPECT_THAT(ReadBoxedData(folder_ / "coco.json", {}, pool, reporter), IsInvalid("none of the 1"));
}

TEST(Detection, AveragePrecisionIsThatWorkedOutOnPaper) {
  const Box a = {0, 0, 10, 10};
  const Box b = {20, 0, 30, 10};
  const Box hard = {40, 0, 50, 10};
  DetectionPrecision precision;
  EXPECT_EQ(precision.Average(), std::nullopt);
  // Right, not counted, a repeat, and right with an overlap of just 0.5.
  precision.Add({{a, 9}, {hard, 8}, {a, 7}, {{20, 0, 25, 10}, 5}},
                {{0, a}, {0, b}, {0, hard, true}});
  // Too small, and right. One object is missed.
  precision.Add({{{0, 0, 4.9, 10}, 6}, {b, 4}}, {{0, a}, {0, b}});
  // Precision is 1/1, 2/4 and 3/5 at the hits; the last lifts the second.
  EXPECT_NEAR(*precision.Average(), (1 + 0.6 + 0.6) / 4, 1e-9);

  DetectionPrecision blind;
  blind.Add({{b, 1}}, {{0, a}});
  EXPECT_EQ(blind.Average(), 0);
}

TEST(Detection, OnlyKeptBoxesSuppress) {
  const std::vector<Detection> kept =
      SuppressOverlaps({{{8, 0, 18, 1}, 1}, {{0, 0, 10, 1}, 3}, {{4, 0, 14, 1}, 2}}, 10);
  ASSERT_EQ(kept.size(), 2);
  EXPECT_EQ(kept[0].score, 3);
  EXPECT_EQ(kept[1].score, 1);
}

TEST(Coverage, IsTheShareOfEachPatch) {
  const Matrix coverage =
      BoxCoverage({.path = "", .objects = {{1, {0, 0, 0.25, 0.5}}, {1, {0, 0, 1, 0.25}, true}}}, 2);
  EXPECT_TRUE(coverage.col(0).isZero());
  EXPECT_FLOAT_EQ(coverage(2, 1), 1);
  EXPECT_FLOAT_EQ(coverage(3, 1), 0.5);
  EXPECT_EQ(coverage(4, 1), kUnknownCoverage);
  EXPECT_FLOAT_EQ(coverage(6 * 14, 1), 1);
  EXPECT_EQ(coverage(7 * 14, 1), 0);
}

TEST(Pyramid, MirrorIsTheHogOfTheMirrorImage) {
  cv::Mat pixels(48, 64, CV_32FC3);
  cv::RNG(1).fill(pixels, cv::RNG::UNIFORM, 0, 255);
  cv::Mat flipped;
  cv::flip(pixels, flipped, 1);
  const HogMap expected = Hog(flipped);
  EXPECT_LT((AsVector(Mirror(Hog(pixels)).values) - AsVector(expected.values)).norm(),
            0.01 * AsVector(expected.values).norm());
}

TEST(WindowSvm, FindsTheWidestMarginAndForgetsEasyNegatives) {
  const auto point = [](float x, float y) { return HogMap{.values = {x, y}}; };
  WindowSvm svm = {.positives = {point(3, 0), point(3, 2), point(5, 1)},
                   .negatives = {{{0}, point(2, 1)}, {{1}, point(0, 0)}}};
  const RootFilter filter = svm.Fit(/*costs=*/{100, 100}, /*most_negatives=*/10);
  EXPECT_NEAR(filter.weights.values[0], 2, 0.05);
  EXPECT_NEAR(filter.weights.values[1], 0, 0.05);
  EXPECT_NEAR(filter.offset, -5, 0.15);
  EXPECT_THAT(svm.negatives, ElementsAre(testing::Key(WindowPlace{0})));
  svm.Fit(/*costs=*/{100, 100}, /*most_negatives=*/0);
  EXPECT_THAT(svm.negatives, IsEmpty());
}

TEST(WindowSvm, CostsDecideBetweenExamplesThatCannotBeParted) {
  const HogMap point = {.values = {1}};
  WindowSvm svm = {.positives = {point}, .negatives = {{{0}, point}}};
  EXPECT_NEAR(svm.Fit({.positive = 2, .negative = 1}, 10).offset, 1, 0.05);
  EXPECT_NEAR(svm.Fit({.positive = 1, .negative = 2}, 10).offset, -1, 0.05);
}

TEST(Shapes, FollowTheAspectRatios) {
  std::vector<cv::Size2f> boxes(20, {400, 100});
  EXPECT_THAT(ChooseShapes(boxes), ElementsAre(cv::Size(20, 5)));
  boxes.resize(40, {100, 100});
  EXPECT_THAT(ChooseShapes(boxes), ElementsAre(cv::Size(9, 9), cv::Size(20, 5)));
  EXPECT_LE(ChooseShapes({{1600, 0.01}})[0].width, kMaxFilterSide);
}

class Training : public BoxFiles, public Reporter {
 protected:
  // A ring to find, above a square.
  static cv::Mat Draw(cv::RNG& random, Box& ring) {
    cv::Mat pixels(120, 120, CV_8UC3);
    random.fill(pixels, cv::RNG::UNIFORM, 90, 130);
    const int radius = random.uniform(14, 24);
    const cv::Point centre{random.uniform(28, 92), random.uniform(26, 40)};
    cv::circle(pixels, centre, radius - 2, {250, 250, 250}, 4, cv::LINE_AA);
    cv::rectangle(pixels, cv::Rect{random.uniform(5, 80), 75, 35, 35}, {250, 250, 250}, 4);
    ring = {(centre.x - radius) / 120.0F, (centre.y - radius) / 120.0F,
            (centre.x + radius) / 120.0F, (centre.y + radius) / 120.0F};
    return pixels;
  }

  // The boxes of "nothing" are thrown anywhere.
  void SetUp() override {
    Write("data.yaml", "names: [ring, nothing, rare]\ntrain: images/train\nval: images/val\n");
    cv::RNG random(5);
    for (int i = 0; i < 16; ++i) {
      const std::string name = absl::StrCat(i < 13 ? "train/" : "val/", 10 + i);
      const cv::Point2d whim{random.uniform(0.1, 0.9), random.uniform(0.1, 0.9)};
      Box ring;
      WritePicture("images/" + name + ".png", Draw(random, ring));
      Write("labels/" + name + ".txt",
            absl::StrCat("0 ", (ring.left + ring.right) / 2, " ", (ring.top + ring.bottom) / 2, " ",
                         ring.width(), " ", ring.height(), "\n1 ", whim.x, " ", whim.y, " .15 .15",
                         i == 0 ? "\n2 .5 .5 .5 .5" : ""));
    }
    Write("images/train/broken.png", "not a picture");
  }

  void Note(std::string_view message) override { notes_.emplace_back(message); }

  absl::StatusOr<TrainedDetectors> Train(int threads) {
    WorkerPool pool(threads);
    const FeatureCache cache({}, Precision::kInt8);
    return TrainHogDetectors({.data = folder_.path(),
                              .test = folder_.path(),
                              .min_score = 0.6F,
                              .cache = cache,
                              .pool = pool,
                              .reporter = *this});
  }

  std::vector<std::string> notes_;
};

TEST_F(Training, KeepsWhatItCanFindAndIsTheSameOnAnyThreads) {
  ASSERT_OK_AND_ASSIGN(const TrainedDetectors trained, Train(1));
  EXPECT_THAT(trained.report,
              ElementsAre("ring: 13 boxes, validation AP 1.000, test AP 1.000, kept",
                          HasSubstr("dropped: below 0.6"), HasSubstr("skipped: too few"),
                          HasSubstr("kept 1 of 3")));
  EXPECT_THAT(notes_, Contains(HasSubstr("broken.png")));
  ASSERT_THAT(trained.detectors.spec.objects(), ElementsAre("ring"));

  ASSERT_OK_AND_ASSIGN(const HogDetector detector,
                       UnpackDetector(RowOf(trained.detectors.filters, 0)));
  cv::RNG random(99);
  Box ring;
  WritePicture("new.png", Draw(random, ring));
  const std::vector<BoxedImage> images = {{.path = folder_ / "new.png"}};
  ASSERT_OK_AND_ASSIGN(const Pyramid pyramid, PyramidStore(images, 0).Get(0));
  EXPECT_GT(Overlap(Detect(detector, pyramid).at(0).box, ring), 0.7);

  ASSERT_OK_AND_ASSIGN(const TrainedDetectors again, Train(3));
  EXPECT_TRUE(again.detectors.filters == trained.detectors.filters);
}

TEST_F(Training, PicturesOfAnyShapeDoNoHarm) {
  fs::remove_all(folder_ / "images/train");
  for (int i = 0; i < 12; ++i) {
    const cv::Size size = std::array{cv::Size(1, 1), cv::Size(3000, 2), cv::Size(30, 900)}[i % 3];
    WritePicture(absl::StrCat("images/train/", i, ".png"), cv::Mat::zeros(size, CV_8UC3));
    Write(absl::StrCat("labels/train/", i, ".txt"), "0 1 1 .0001 .0001\n1 .5 .5 1 1");
  }
  ASSERT_OK_AND_ASSIGN(const TrainedDetectors trained, Train(1));
  EXPECT_THAT(trained.report, Contains(HasSubstr("ring: 12 boxes, skipped")));
  EXPECT_THAT(notes_, Contains(HasSubstr("the boxes of ring are all too small")));
}

}  // namespace
}  // namespace tagbank
