#include "services/features/image/decode.h"

#include <malloc.h>
#include <zlib.h>

#include <cmath>
#include <fstream>
#include <map>
#include <random>
#include <thread>

#include "services/features/image/format.h"
#include "tests/services/features/image/pictures.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using std::string_literals::operator""s;

constexpr const char* kHeic = ".heic[Q=80]";
constexpr const char* kAvif = ".avif[Q=80,effort=0]";
constexpr const char* kJxl = ".jxl[effort=1]";
constexpr std::array kAllKinds = {".jpg",
                                  ".jpg[interlace]",
                                  ".png",
                                  ".png[interlace]",
                                  ".webp",
                                  ".webp[lossless,effort=0]",
                                  kHeic,
                                  kAvif,
                                  kJxl,
                                  ".tif",
                                  ".tif[tile,compression=lzw]",
                                  ".tif[bigtiff]",
                                  ".gif",
                                  ".bmp"};
constexpr std::array kTaggedKinds = {".jpg[Q=95]", ".png", ".webp[Q=95]", ".tif",
                                     kHeic,        kAvif,  kJxl};

// The difference from `expected`, and a test failure if `bytes` cannot be decoded.
double ErrorOf(const std::string& bytes, const cv::Mat& expected) {
  const absl::StatusOr<Picture> picture = DecodeImage(bytes);
  EXPECT_EQ(picture.status(), absl::OkStatus());
  if (!picture.ok()) return std::numeric_limits<double>::infinity();
  EXPECT_EQ(cv::Size(picture->width, picture->height), expected.size());
  return Difference(picture->pixels, Resize(expected, picture->pixels.size()));
}

cv::Mat Flat(int type, const cv::Scalar& colour) { return {64, 64, type, colour}; }
cv::Mat Rgb(int red, int green, int blue) { return Flat(CV_8UC3, cv::Scalar(red, green, blue)); }

std::string Cut(const std::string& bytes, int percent) {
  return bytes.substr(0, bytes.size() * percent / 100);
}

TEST(SniffFormat, NamesWhatElseAFileIs) {
  const std::map<std::string, std::string> causes = {{"", "empty"},
                                                     {"%PDF-1.7\n", "a PDF"},
                                                     {"<?xml version=\"1.0\"?>\n<svg>", "an SVG"},
                                                     {"<!DOCTYPE html><HTML><svg>", "an HTML page"},
                                                     {"\0\0\0\020ftypisom\0\0\0\0avif"s, "a video"},
                                                     {"BMW owners' club: the minutes\r\n", "text"},
                                                     {"\1\2\3", "not JPEG, PNG"}};
  for (const auto& [head, cause] : causes) {
    EXPECT_THAT(DecodeImage(head), IsInvalid("not an image: the file is " + cause));
  }
}

TEST(SniffFormat, TellsApartTheUsersOfOneContainer) {
  EXPECT_EQ(SniffFormat("\0\0\0\024ftypmif1\0\0\0\0avif"s).value(), ImageFormat::kAvif);
  EXPECT_EQ(SniffFormat("\0\0\0\024ftypheic\0\0\0\0mif1"s).value(), ImageFormat::kHeic);
  EXPECT_EQ(SniffFormat("\0\0\0\024ftypcrx \0\0\0\0isom"s).value(), ImageFormat::kRaw);
  EXPECT_EQ(SniffFormat("II*\0\x10\0\0\0CR\2\0"s).value(), ImageFormat::kRaw);
}

TEST(HasPictureExtension, IgnoresLetterCase) {
  for (const char* name : {"a.JPG", "b/c.d.heic", "e.Nef"}) EXPECT_TRUE(HasPictureExtension(name));
  for (const char* name : {"jpg", "a.jpg.xmp", "a.png/b"}) EXPECT_FALSE(HasPictureExtension(name));
}

TEST(DecodeImage, ReadsEveryFormatWholeAndShrunk) {
  const cv::Mat pixels = Gradient({200, 136});
  for (const std::string kind : kAllKinds) {
    SCOPED_TRACE(kind);
    const std::string bytes = Encode(pixels, kind);
    const double tolerance = kind == ".gif" ? 20 : 2.5;  // OpenCV dithers to a fixed palette.
    EXPECT_LT(ErrorOf(bytes, pixels), tolerance);
    ASSERT_OK_AND_ASSIGN(const Picture small, DecodeImage(bytes, {.min_side = 17}));
    EXPECT_EQ(cv::Size(small.width, small.height), pixels.size());
    EXPECT_THAT(small.pixels.rows, testing::AnyOf(17, 34));
    EXPECT_NEAR(small.pixels.size().aspectRatio(), pixels.size().aspectRatio(), 0.02);
    EXPECT_LT(Difference(small.pixels, Resize(pixels, small.pixels.size())), tolerance);
  }
}

TEST(DecodeImage, TurnsEveryOrientationUpright) {
  // By the EXIF standard: the sides of the scene that the stored first row and first column show.
  constexpr std::array kSides = {"TL", "TR", "BR", "BL", "LT", "RT", "RB", "LB"};
  const cv::Mat upright = Gradient({96, 64});
  for (int code = 1; code <= 8; ++code) {
    const std::string_view sides = kSides[code - 1];
    cv::Mat stored = upright.clone();
    if (sides.contains('B')) cv::flip(stored, stored, 0);
    if (sides.contains('R')) cv::flip(stored, stored, 1);
    if (code >= 5) stored = cv::Mat(stored.t());
    for (const char* kind : kTaggedKinds) {
      EXPECT_LT(ErrorOf(Encode(stored, kind, {.orientation = code}), upright), 3) << kind << code;
    }
  }
}

TEST(DecodeImage, AppliesProfiles) {
  for (const char* kind : kTaggedKinds) {
    const std::string bytes = Encode(Rgb(200, 90, 30), kind, {.profile = BgrProfile()});
    EXPECT_LT(ErrorOf(bytes, Rgb(30, 90, 200)), 2) << kind;
  }
  // A fifth of full light is level 124 in sRGB.
  const Tags linear = {.profile = LinearGreyProfile()};
  EXPECT_LT(ErrorOf(Encode(Flat(CV_8U, 51), ".png", linear), Rgb(124, 124, 124)), 1.5);
  EXPECT_LT(ErrorOf(Encode(Flat(CV_16U, 13107), ".tif", linear), Rgb(124, 124, 124)), 1.5);
}

TEST(DecodeImage, IgnoresBrokenAndMismatchedProfiles) {
  const cv::Mat pixels = Rgb(200, 90, 30);
  for (const std::string& profile : {LinearGreyProfile(), Cut(BgrProfile(), 40), "junk"s}) {
    const std::string body = "ICC_PROFILE\0\1\1"s + profile;
    const std::string length = LittleEndian(body.size() + 2, 2);
    const std::string marker = "\xFF\xE2"s + length[1] + length[0] + body;
    EXPECT_LT(ErrorOf(Encode(pixels, ".jpg").insert(2, marker), pixels), 2);
  }
}

TEST(DecodeImage, ReadsCmykAsInk) {
  for (const char* kind : {".jpg", ".tif", ".jpg[profile=cmyk]"}) {
    SCOPED_TRACE(kind);
    const Tags cmyk = {.cmyk = true};
    EXPECT_LT(ErrorOf(Encode(Flat(CV_8UC4, {}), kind, cmyk), Rgb(255, 255, 255)), 2);
    // Process cyan, as Photoshop shows it.
    EXPECT_LT(ErrorOf(Encode(Flat(CV_8UC4, 255), kind, cmyk), Rgb(0, 174, 239)), 15);
  }
}

TEST(DecodeImage, ReadsGreyDeepAndFloatingPointSamples) {
  for (const char* kind : {".png", ".tif", ".jxl[lossless,effort=1]"}) {
    SCOPED_TRACE(kind);
    EXPECT_LT(ErrorOf(Encode(Flat(CV_8U, 77), kind), Rgb(77, 77, 77)), 1.5);
    EXPECT_LT(ErrorOf(Encode(Flat(CV_16U, 77 * 257), kind), Rgb(77, 77, 77)), 1.5);
    const cv::Mat deep = Flat(CV_16UC3, cv::Scalar(200, 90, 30) * 257);
    EXPECT_LT(ErrorOf(Encode(deep, kind), Rgb(200, 90, 30)), 1.5);
  }
  EXPECT_LT(ErrorOf(Encode(Flat(CV_32FC3, {3.0, 0.2, 0.002}), ".tif"), Rgb(255, 124, 7)), 1);
}

TEST(DecodeImage, LaysTransparencyOverWhite) {
  for (const char* kind : {".png", ".webp[lossless]", ".tif", kAvif, kHeic, kJxl, ".bmp"}) {
    EXPECT_LT(ErrorOf(Encode(Flat(CV_8UC4, {200, 100, 0, 102}), kind), Rgb(233, 193, 153)), 2)
        << kind;
  }
  EXPECT_LT(ErrorOf(Encode(Flat(CV_16UC2, {0, 102 * 257}), ".png"), Rgb(153, 153, 153)), 1);

  // The colour of invisible pixels must not bleed into their neighbours.
  cv::Mat stripes = Flat(CV_8UC4, {255, 255, 255, 255});
  for (int y = 0; y < stripes.rows; y += 2) stripes.row(y) = cv::Scalar();
  ASSERT_OK_AND_ASSIGN(const Picture small, DecodeImage(Encode(stripes, ".png"), {.min_side = 4}));
  EXPECT_EQ(cv::mean(small.pixels), cv::Scalar(255, 255, 255));
}

TEST(DecodeImage, ReadsTheFirstFrame) {
  cv::Mat frames;
  cv::vconcat(Rgb(200, 0, 0), Rgb(0, 0, 200), frames);
  for (const std::string kind : {".tif", ".webp", ".jxl", ".heic"}) {
    EXPECT_LT(ErrorOf(Encode(frames, kind + "[page-height=64]"), Rgb(200, 0, 0)), 4) << kind;
  }
}

TEST(DecodeImage, UsesAHeicsSmallCopyOnlyIfLargeEnough) {
  const std::string bytes = HeicWithSmallCopy(200, 50);
  for (const auto& [min_side, grey] : {std::pair(32, 50), std::pair(33, 200)}) {
    ASSERT_OK_AND_ASSIGN(const Picture picture, DecodeImage(bytes, {.min_side = min_side}));
    EXPECT_EQ(cv::Size(picture.width, picture.height), cv::Size(256, 128));
    EXPECT_NEAR(cv::mean(picture.pixels)[0], grey, 2);
  }
}

TEST(DecodeImage, DevelopsRawAtHalfSizeAndReportsTheFullOne) {
  ASSERT_OK_AND_ASSIGN(const Picture picture,
                       DecodeImage(Dng(Gradient({192, 128}), 6), {.min_side = 40}));
  EXPECT_EQ(cv::Size(picture.width, picture.height), cv::Size(128, 192));
  ASSERT_EQ(picture.pixels.size(), cv::Size(64, 96));
  const auto top_left = picture.pixels.at<cv::Vec3b>(4, 4);  // The blue corner, turned clockwise.
  const auto top_right = picture.pixels.at<cv::Vec3b>(4, 59);
  EXPECT_GT(top_left[2], top_left[0] + 50);
  EXPECT_GT(top_right[0], top_right[2] + 50);
}

TEST(DecodeImage, DoesNotTakeADevelopedTiffForRaw) {
  const cv::Mat deep = Flat(CV_16UC3, cv::Scalar(200, 90, 30) * 257);
  EXPECT_EQ(ErrorOf(CameraTiff(deep, 2), Rgb(200, 90, 30)), 0);
  EXPECT_EQ(ErrorOf(CameraTiff(Flat(CV_16U, 77 * 257), 1), Rgb(77, 77, 77)), 0);
}

TEST(DecodeImage, NeedsNinetyPercentOfTheRows) {
  const cv::Mat pixels = Noise({256, 1024});
  for (const char* kind : {".jpg", ".jpg[restart-interval=4]", ".png", ".webp", ".gif", ".bmp"}) {
    SCOPED_TRACE(kind);
    const std::string bytes = Encode(pixels, kind);
    EXPECT_THAT(DecodeImage(Cut(bytes, 50)), IsInvalid("truncated"));
    EXPECT_THAT(DecodeImage(Cut(bytes, 87)), IsInvalid("of its 1024 rows"));
    ASSERT_OK_AND_ASSIGN(const Picture whole, DecodeImage(bytes));
    ASSERT_OK_AND_ASSIGN(const Picture cut, DecodeImage(Cut(bytes, 95)));
    const cv::Range middle(200, 800);
    EXPECT_EQ(Difference(cut.pixels.rowRange(middle), whole.pixels.rowRange(middle)), 0);
  }
  for (const char* kind : {".tif", ".png[interlace]", kHeic, kAvif, kJxl}) {
    EXPECT_THAT(DecodeImage(Cut(Encode(Noise({96, 96}), kind), 50)), IsInvalid("truncated"))
        << kind;
  }
  EXPECT_THAT(DecodeImage(Cut(Dng(pixels), 50)), IsInvalid("RAW file is truncated"));
}

TEST(DecodeImage, CountsTheRowsOfATiffWhoseDirectoryComesFirst) {
  const std::string bytes = CameraTiff(cv::Mat(300, 100, CV_16UC3, cv::Scalar::all(9000)), 2);
  ASSERT_OK(DecodeImage(Cut(bytes, 95)));
  EXPECT_THAT(DecodeImage(Cut(bytes, 50)), IsInvalid("of its 300 rows"));
}

TEST(DecodeImage, JudgesAJpegByItsDataAndNotItsLooks) {
  const cv::Mat grey = Rgb(128, 128, 128);
  const std::string flat = Encode(grey, ".jpg");
  EXPECT_EQ(ErrorOf(flat, grey), 0);
  EXPECT_EQ(ErrorOf(flat.substr(0, flat.size() - 2), grey), 0);
  EXPECT_EQ(ErrorOf(std::string(flat).insert(flat.find("\xFF\xDA"), "stray"), grey), 0);
  EXPECT_THAT(DecodeImage(Cut(Encode(Noise({256, 256}), ".jpg"), 50) + "\xFF\xD9"),
              IsInvalid("truncated"));
}

TEST(DecodeImage, ReadsAProgressiveJpegCutAnywhereAfterItsFirstScan) {
  const cv::Mat pixels = Gradient({96, 64});
  const std::string bytes = Encode(pixels, ".jpg[interlace]");
  const size_t first_scan = bytes.find("\xFF\xDA");
  EXPECT_THAT(DecodeImage(bytes.substr(0, first_scan + 30)), IsInvalid("truncated"));
  for (size_t size = bytes.find("\xFF\xC4", first_scan); size < bytes.size(); ++size) {
    ASSERT_LT(ErrorOf(bytes.substr(0, size), pixels), 10) << size;
  }
}

TEST(DecodeImage, ReadsAHugeProgressiveJpegFromItsBlockMeans) {
  cv::Mat pixels;
  cv::resize(Noise({50, 130}).reshape(1), pixels, {4301, 3803});
  cv::cvtColor(pixels, pixels, cv::COLOR_GRAY2RGB);
  pixels = (pixels + Gradient(pixels.size())) / 2;
  // Without subsampling, libjpeg's own 1/8 scale uses the means alone too.
  ASSERT_OK_AND_ASSIGN(const Picture plain,
                       DecodeImage(Encode(pixels, ".jpg[subsample-mode=off]")));
  for (const char* kind : {".jpg[interlace,subsample-mode=off]",
                           ".jpg[interlace,subsample-mode=off,restart-interval=7]"}) {
    const std::string bytes = Encode(pixels, kind);
    ASSERT_OK_AND_ASSIGN(const Picture picture, DecodeImage(bytes));
    EXPECT_EQ(Difference(picture.pixels, plain.pixels), 0) << kind;
    EXPECT_LT(EstimateDecoding(bytes, 224).value().bytes, pixels.total() / 2);
  }
  const std::string bytes = Encode(pixels, ".jpg[interlace]");
  EXPECT_LT(Difference(DecodeImage(bytes).value().pixels, plain.pixels), 2);
  EXPECT_LT(Difference(DecodeImage(Cut(bytes, 60)).value().pixels, plain.pixels), 2);
  EXPECT_THAT(DecodeImage(Cut(bytes, 2)), IsInvalid("truncated"));
}

int64_t StatusBytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  int64_t kib = 0;
  status >> kib;
  return kib << 10;
}

TEST(EstimateDecoding, CoversThePeakThatTheKernelSees) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer has memory of its own";
#endif
  mallopt(M_MMAP_THRESHOLD, 128 << 10);
  const cv::Mat pixels = Gradient({1600, 1200});
  std::map<std::string, std::string> files = {{".dng", Dng(pixels)}};
  for (const std::string kind : kAllKinds) files[kind] = Encode(pixels, kind);
  for (const auto& [kind, bytes] : files) {
    ASSERT_OK(DecodeImage(bytes));  // Loads the codec.
    ASSERT_OK_AND_ASSIGN(const DecodeCost cost, EstimateDecoding(bytes, 224));
    EXPECT_EQ(cost.pixels, pixels.total()) << kind;
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
    const int64_t before = StatusBytes("VmRSS:");
    ASSERT_OK(DecodeImage(bytes));
    const int64_t peak = StatusBytes("VmHWM:") - before;
    EXPECT_GE(cost.bytes, peak) << kind;
    EXPECT_LE(cost.bytes, 2 * peak + std::ssize(bytes) + (12 << 20)) << kind;
  }
}

TEST(DecodeImage, RefusesOversizedPicturesFromTheHeader) {
  const auto claiming = [](const char* kind, const std::string& anchor, int offset,
                           const std::string& size) {
    std::string bytes = Encode(Rgb(1, 2, 3), kind);
    return bytes.replace(bytes.find(anchor) + offset, size.size(), size);
  };
  const std::string big_endian = "\0\0\x75\x30\0\0\x75\x30"s;  // 30000, twice.
  const std::string wide = LittleEndian(30000, 4);
  std::string png = claiming(".png", "IHDR", 4, big_endian);
  const std::string sum = LittleEndian(crc32(0, reinterpret_cast<Bytef*>(&png[12]), 17), 4);
  png.replace(29, 4, std::string(sum.rbegin(), sum.rend()));
  std::string tiff = CameraTiff(Flat(CV_16UC3, {}), 2);
  for (const size_t offset : {32, 44}) tiff.replace(offset, 4, wide);
  for (const std::string& bytes :
       {png, tiff, claiming(".jpg", "\xFF\xC0", 5, "\x75\x30\x75\x30"),
        claiming(".bmp", "BM", 18, wide + wide), claiming(kHeic, "ispe", 8, big_endian),
        claiming(kAvif, "ispe", 8, big_endian)}) {
    EXPECT_THAT(DecodeImage(bytes), IsInvalid("too large: 30000x30000")) << bytes.substr(0, 12);
  }
}

TEST(DecodeImage, ReadsExtremeShapes) {
  for (const char* kind : {".jpg", ".png", ".tif", ".bmp"}) {
    for (const cv::Size size : {cv::Size(1, 1), cv::Size(20000, 1), cv::Size(1, 20000)}) {
      const cv::Mat pixels(size, CV_8UC3, cv::Scalar(200, 90, 30));
      const std::string bytes = Encode(pixels, kind);
      EXPECT_LT(ErrorOf(bytes, pixels), 2) << kind << size;
      EXPECT_LT(DecodeImage(bytes).value().pixels.total(), 8000);
    }
  }
}

TEST(DecodeImage, StopsWhenCancelled) {
  for (const char* kind : {".jpg", ".jpg[interlace]", ".png", ".tif"}) {
    int polls = 0;
    EXPECT_THAT(
        DecodeImage(Encode(Gradient({64, 256}), kind), {.cancelled = [&] { return ++polls == 4; }}),
        FailsWith(absl::StatusCode::kCancelled, ""));
    EXPECT_EQ(polls, 4);
  }
  EXPECT_THAT(DecodeImage("", {.min_side = 0}), IsInvalid("min_side"));
}

TEST(DecodeImage, SurvivesCorruptionQuietly) {
  const cv::Mat pixels = Gradient({64, 64});
  std::vector<std::string> files = {Dng(pixels)};
  for (const char* kind : kAllKinds)
    files.push_back(Encode(pixels, kind, {.profile = BgrProfile()}));
  std::mt19937 random(3);
  testing::internal::CaptureStderr();
  for (const std::string& file : files) {
    for (int round = 0; round < 40; ++round) {
      std::string bytes = file;
      const size_t reach = round % 2 == 0 ? bytes.size() : std::min<size_t>(bytes.size(), 200);
      for (int i = 0; i < 3; ++i) bytes[random() % reach] = static_cast<char>(random());
      if (round % 5 == 0) bytes.resize(random() % bytes.size());
      const absl::StatusOr<Picture> picture = DecodeImage(bytes);
      EXPECT_TRUE(picture.ok() ? picture->pixels.type() == CV_8UC3 && !picture->pixels.empty()
                               : absl::IsInvalidArgument(picture.status()));
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(DecodeImage, GivesEachThreadItsOwnAnswer) {
  std::vector<std::jthread> threads;
  threads.reserve(kTaggedKinds.size());
  for (const char* kind : kTaggedKinds) {
    threads.emplace_back([bytes = Encode(Rgb(200, 90, 30), kind, {.profile = BgrProfile()})] {
      const absl::Status failure = DecodeImage(Cut(bytes, 30)).status();
      for (int round = 0; round < 10; ++round) {
        EXPECT_LT(ErrorOf(bytes, Rgb(30, 90, 200)), 2);
        EXPECT_EQ(DecodeImage(Cut(bytes, 30)).status(), failure);
      }
    });
  }
}

TEST(Resize, AveragesAlongOneAxisWhileTheOtherGrows) {
  cv::Mat lines = cv::Mat::zeros(4, 90, CV_8UC3);
  for (int x = 0; x < lines.cols; x += 9) lines.col(x) = cv::Scalar::all(180);
  EXPECT_EQ(Difference(Resize(lines, {10, 12}), cv::Mat(12, 10, CV_8UC3, cv::Scalar::all(20))), 0);
}

TEST(RealFiles, GiveTheirStatedAnswers) {
  SKIP_WITHOUT_DATA("formats");
  std::map<std::string, Picture> pictures;
  for (const auto& entry : fs::recursive_directory_iterator(DataFolder() / "formats")) {
    if (!HasPictureExtension(entry.path())) continue;
    const std::string name = entry.path().filename();
    SCOPED_TRACE(name);
    ASSERT_OK_AND_ASSIGN(const std::string bytes, ReadFile(entry.path()));
    if (name.ends_with(".dng") || name.ends_with(".HEIC")) {  // Never the preview that survives.
      for (const int percent : {1, 50}) {
        EXPECT_THAT(DecodeImage(Cut(bytes, percent)), IsInvalid("truncated"));
      }
    }
    if (name == "truncated.jpg") {
      EXPECT_THAT(DecodeImage(bytes), IsInvalid("truncated"));
    } else {
      ASSERT_OK_AND_ASSIGN(pictures[name], DecodeImage(bytes));
    }
  }
  const auto small = [&](const std::string& name) {
    return Resize(pictures.at(name).pixels, {64, 64});
  };
  const auto expect_same = [&](const std::string& a, const std::string& b) {
    EXPECT_EQ(pictures.at(a).width, pictures.at(b).width) << a;
    EXPECT_EQ(pictures.at(a).height, pictures.at(b).height) << a;
    EXPECT_LT(Difference(small(a), small(b)), 2) << a;
  };
  for (int code = 0; code <= 8; ++code) {
    expect_same(absl::StrCat("Landscape_", code, ".jpg"), "Landscape_1.jpg");
  }
  for (const char* name : {"kimono.avif", "kimono.rotate90.avif"}) expect_same(name, "kimono.jpg");
  for (const char* name : {"tower.bmp", "tower.jxl", "tower_progressive.jpg"}) {
    expect_same(name, "tower.jpg");
  }
  cv::Mat grey;
  cv::cvtColor(small("tower.jpg"), grey, cv::COLOR_RGB2GRAY);
  cv::cvtColor(grey, grey, cv::COLOR_GRAY2RGB);
  EXPECT_LT(Difference(small("tower_grayscale.jpg"), grey), 5);
  expect_same("jpg-cmyk-2.jpg", "jpg-cmyk-2.png");
  expect_same("rgb-to-gbr-test.jpg", "rgb-to-gbr-test.png");
  const auto behind_the_word_red = small("rgb-to-gbr-test.jpg").at<cv::Vec3b>(1, 32);
  EXPECT_LT(cv::norm(cv::Vec3d(behind_the_word_red), cv::Vec3d(255, 0, 0)), 30);
  EXPECT_EQ(pictures.at("canon_eos_6d.dng").width, 1224);
  EXPECT_EQ(pictures.at("G31D_MULTI.TIF").height, 3248);
  EXPECT_EQ(pictures.at("animated-loop-3.gif").height, 285);
}

}  // namespace
}  // namespace tagbank
