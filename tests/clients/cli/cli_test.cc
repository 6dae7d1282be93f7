// The parts of the command line that need no backbone. tests/e2e runs the program itself.
#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>
#include <bit>
#include <csignal>
#include <future>
#include <random>

#include "clients/cli/each_picture.h"
#include "clients/cli/home.h"
#include "clients/cli/npy.h"
#include "clients/cli/sidecars/careful_write.h"
#include "clients/cli/table.h"
#include "clients/cli/terminal.h"
#include "common/model_folder.h"
#include "services/features/backbone/files.h"
#include "services/gateway/json.h"
#include "services/training/text_model.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr std::string_view kJpegStart = "\xFF\xD8\xFF\xE0";

void Put(const fs::path& path, std::string_view bytes = kJpegStart) {
  CHECK_OK(MakeFolder(path.parent_path()));
  CHECK_OK(WriteFile(path, bytes, /*sync=*/false));
}

std::vector<fs::path> Entries(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

class WalkTest : public ::testing::Test {
 protected:
  // The paths within the folder; those with an error end in "!".
  std::vector<std::string> Walk(std::vector<std::string> names) {
    for (std::string& name : names) name = root_ / name;
    std::vector<std::string> found;
    PictureWalk walk(names);
    while (const auto entry = walk.Next()) {
      found.push_back(absl::StrCat(entry->path.lexically_relative(root_.path()).string(),
                                   entry->status.ok() ? "" : "!"));
    }
    return found;
  }

  const ScratchFolder root_;
};

TEST_F(WalkTest, KeepsTheArgumentsOrderAndSortsFolders) {
  for (const char* name : {"z.jpg", "a/c.jpg", "a/b/x.jpg", "a/a.jpg"}) Put(root_ / name);
  EXPECT_THAT(
      Walk({"z.jpg", "a", "gone", "a/b", "z.jpg"}),
      ElementsAre("z.jpg", "a/a.jpg", "a/b/x.jpg", "a/c.jpg", "gone!", "a/b/x.jpg", "z.jpg"));
}

TEST_F(WalkTest, SkipsWhatIsNoPictureUnlessItIsNamed) {
  for (const char* name : {".hidden.jpg", ".git/a.jpg", "@eaDir/a.jpg", "bare"}) Put(root_ / name);
  for (const char* name : {"notes.txt", "broken.JPG"}) Put(root_ / name, "text");
  ASSERT_EQ(mkfifo((root_ / "pipe").c_str(), 0600), 0);
  ASSERT_EQ(mkfifo((root_ / "pipe.jpg").c_str(), 0600), 0);
  EXPECT_THAT(Walk({""}), ElementsAre("bare", "broken.JPG"));
  EXPECT_THAT(Walk({"notes.txt", ".hidden.jpg", ".git", "pipe"}),
              ElementsAre("notes.txt", ".hidden.jpg", ".git/a.jpg", "pipe"));
}

TEST_F(WalkTest, FollowsLinksWithoutLooping) {
  Put(root_ / "album/a.jpg");
  Put(root_ / "elsewhere/b.jpg");
  fs::create_symlink("../elsewhere", root_ / "album/link");
  fs::create_symlink("../album", root_ / "elsewhere/back");
  fs::create_symlink("nowhere", root_ / "album/lost.jpg");
  fs::create_symlink("self", root_ / "album/self");
  EXPECT_THAT(Walk({"album"}), ElementsAre("album/a.jpg", "album/link/b.jpg", "album/lost.jpg!"));
}

TEST_F(WalkTest, ReportsAnUnreadableFolderAndGoesOn) {
  if (geteuid() == 0) GTEST_SKIP() << "root may read anything";
  Put(root_ / "b.jpg");
  ASSERT_EQ(mkdir((root_ / "a").c_str(), 0), 0);
  EXPECT_THAT(Walk({""}), ElementsAre("a!", "b.jpg"));
  fs::remove(root_ / "a");
}

TEST_F(WalkTest, ListsAFolderOnlyOnReachingIt) {
  Put(root_ / "a.jpg");
  ASSERT_OK(MakeFolder(root_ / "later"));
  PictureWalk walk({root_.path()});
  EXPECT_EQ(walk.Next()->path, root_ / "a.jpg");
  Put(root_ / "later/b.jpg");
  EXPECT_EQ(walk.Next()->path, root_ / "later/b.jpg");
}

TEST_F(WalkTest, FindingNothingIsAnError) {
  Put(root_ / "notes.txt", "text");
  EXPECT_THAT(RequirePictures({root_.path()}),
              FailsWith(absl::StatusCode::kNotFound, "no pictures"));
}

TEST(ForEachPicture, KeepsTheOrderAndRunsOnlySoFarAhead) {
  const ScratchFolder folder;
  for (int i = 100; i < 300; ++i) Put(folder / absl::StrCat(i, ".jpg"));
  std::promise<void> second_done;
  std::atomic<int> started = 0;
  const auto work = [&](const fs::path& path) -> absl::StatusOr<int> {
    ++started;
    const int number = std::stoi(path.stem());
    if (number == 100) second_done.get_future().wait();
    if (number == 102) second_done.set_value();
    if (number == 150) return Invalid("bad");
    return number;
  };
  int taken = 0;
  const auto take = [&](const fs::path& path, const absl::StatusOr<int>& result) {
    EXPECT_EQ(std::stoi(path.stem()), 100 + taken);
    EXPECT_EQ(result.value_or(150), 100 + taken);
    EXPECT_LE(started, taken++ + 32);
    return absl::OkStatus();
  };
  ASSERT_OK_AND_ASSIGN(const PictureTally tally,
                       ForEachPicture({folder.path()}, 2, "test", work, take));
  EXPECT_EQ(tally.images, 200);
  EXPECT_EQ(tally.failed, 1);
}

TEST(Printable, EscapesAllThatCouldDriveATerminal) {
  EXPECT_EQ(Printable("été 猫 👩‍🚀.jpg"), "été 猫 👩‍🚀.jpg");
  EXPECT_EQ(Printable(std::string("\x1b[2J\r\n\x7f\0", 8)), R"(\x1b[2J\x0d\x0a\x7f\x00)");
  EXPECT_EQ(Printable("\u009b\u200f\u2028"), R"(\u009b\u200f\u2028)");
  EXPECT_EQ(Printable("caf\xe9 \xed\xa0\x80 \xe2\x82"), R"(caf\xe9 \xed\xa0\x80 \xe2\x82)");
  EXPECT_EQ(DisplayWidth("e\u0301猫"), 3);
}

v1::AnnotateResponse Annotation(const std::vector<std::pair<std::string, float>>& labels) {
  v1::AnnotateResponse response;
  response.set_width(4032);
  response.set_height(3024);
  response.set_model("default");
  for (const auto& [name, score] : labels) {
    v1::Label& label = *response.add_labels();
    label.set_name(name);
    label.set_score(score);
    label.set_accepted(score >= 0.5F);
  }
  return response;
}

TEST(AnnotationJson, HasTheDocumentedForm) {
  v1::AnnotateResponse response = Annotation({{"dog", 0.97F}, {"animal", 0.97F}});
  v1::RuleChange& change = *response.mutable_labels(1)->mutable_change();
  change.set_effect(v1::RuleChange::EFFECT_ADDED);
  change.set_rule("dog implies animal");
  change.set_score_before(0.3F);
  EXPECT_EQ(AnnotationJson(response, "a.jpg"),
            R"({"path":"a.jpg","width":4032,"height":3024,"model":"default","labels":[)"
            R"({"name":"dog","score":0.97,"accepted":true},)"
            R"({"name":"animal","score":0.97,"accepted":true,"change":)"
            R"({"effect":"added","rule":"dog implies animal","score_before":0.3}}]})");
  EXPECT_EQ(AnnotationJson(Annotation({})),
            R"({"width":4032,"height":3024,"model":"default","labels":[]})");
  EXPECT_EQ(AnnotationJson(Invalid("no"), "\x1b\x7f\u009b\xff\""),
            R"({"path":"\u001b\u007f\u009b\ufffd\"",)"
            R"("error":{"code":"INVALID_ARGUMENT","message":"no"}})");
}

TEST(AnnotationJson, ScoresReadBackExactly) {
  std::mt19937 random(1);
  std::uniform_int_distribution<uint32_t> bits(0, std::bit_cast<uint32_t>(1.0F));
  for (int i = 0; i < 2000; ++i) {
    const auto score = std::bit_cast<float>(bits(random));
    const std::string json = AnnotationJson(Annotation({{"x", score}}));
    ASSERT_EQ(std::strtof(&json[json.find("score") + 7], nullptr), score) << json;
  }
}

TEST(Table, GivesAnImageOneLineInAPipe) {
  Table table({});
  EXPECT_EQ(table.Row("photos/a.jpg", Annotation({{"dog", 0.971F}, {"cat", 0.02F}})),
            "photos/a.jpg    dog 0.97  (cat 0.02)\n");
  EXPECT_EQ(table.Row("猫.jpg", Annotation({})), "猫.jpg          no labels\n");
  EXPECT_EQ(table.Row("\n.jpg", Invalid("bad\x1b")), "\\x0a.jpg        error: bad\\x1b\n");
}

TEST(Table, WrapsBetweenLabelsOnATerminal) {
  Table table({.columns = 30});
  const auto labels = Annotation({{"dog", 0.9F}, {"animal", 0.9F}, {"hot dog", 0.6F}});
  EXPECT_EQ(table.Row("a.jpg", labels), "a.jpg   dog 0.90  animal 0.90\n        hot dog 0.60\n");
  EXPECT_EQ(table.Row("a/long/way/down.jpg", Annotation({{"dog", 0.9F}})),
            "a/long/way/down.jpg\n        dog 0.90\n");
}

TEST(ProgressLine, ShowsWhatIsKnownAndFitsTheTerminal) {
  ProgressState state = {.title = "annotating", .unit = "images", .done = 250, .total = {}};
  EXPECT_EQ(ProgressLine(state, 80), "annotating 250 images");
  state.total = 1000;
  state.rate = 10;
  EXPECT_EQ(ProgressLine(state, 80),
            "annotating █████░░░░░░░░░░░░░░░ 250/1000 images, 10.0/s, 1:15 left");
  for (int columns = 1; columns < 90; ++columns) {
    EXPECT_LT(DisplayWidth(ProgressLine(state, columns)), columns);
  }
}

TEST(NpyWriter, ReplacesAFileOnlyOnFinish) {
  const ScratchFolder folder;
  Put(folder / "a.npy", "\x93NUMPY old");
  for (const bool finish : {false, true}) {
    {
      ASSERT_OK_AND_ASSIGN(const auto writer, NpyWriter::Create(folder / "a.npy"));
      ASSERT_OK(writer->AddRow({1, 2, 3}));
      ASSERT_OK(finish ? writer->Finish() : absl::OkStatus());
    }
    EXPECT_THAT(Entries(folder.path()), SizeIs(1));
    EXPECT_THAT(*ReadFile(folder / "a.npy"), HasSubstr(finish ? "'shape': (1, 3)" : "old"));
  }
}

TEST(NpyWriter, RefusesToDestroyOtherFiles) {
  const ScratchFolder folder;
  Put(folder / "a.jpg");
  EXPECT_THAT(NpyWriter::Create(folder / "a.jpg"), IsInvalid("would be lost"));
  EXPECT_THAT(NpyWriter::Create(folder.path()), IsInvalid("regular file"));
  EXPECT_THAT(NpyWriter::Create(folder / "no/a.npy"),
              FailsWith(absl::StatusCode::kNotFound, "a.npy"));
}

// --skip-broken passes over INVALID_ARGUMENT, and RESOURCE_EXHAUSTED ends a run.
TEST(CarefulWrite, DoesNotBlameThePictureForItsOwnFailure) {
  const ScratchFolder folder;
  const auto write = [&](const char* name) {
    return CarefulWrite(folder / name).Commit("text", folder.path());
  };
  Put(folder / "locked.xmp");
  fs::permissions(folder / "locked.xmp", fs::perms::owner_read);
  EXPECT_THAT(write("locked.xmp"), FailsWith(absl::StatusCode::kFailedPrecondition, "read-only"));
  EXPECT_THAT(write("gone/a.xmp"), FailsWith(absl::StatusCode::kFailedPrecondition, "a.xmp"));

  rlimit before = {};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit no_room = {.rlim_cur = 1, .rlim_max = before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &no_room);
  const absl::Status full = write("a.xmp");
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(full, FailsWith(absl::StatusCode::kResourceExhausted, "a.xmp"));
  EXPECT_THAT(Entries(folder.path()), SizeIs(1));
}

class DefaultModelTest : public ::testing::Test {
 protected:
  DefaultModelTest() { setenv("TAGBANK_HOME", home_.path().c_str(), /*overwrite=*/1); }
  ~DefaultModelTest() override { unsetenv("TAGBANK_HOME"); }

  static Model Tiny(const std::string& source, const std::string& rules) {
    Model model;
    model.manifest.add_labels()->set_name("dog");
    model.manifest.add_features()->set_name(kEmbedding);
    model.manifest.mutable_backbone()->set_sha256(BackboneWeights().sha256);
    model.manifest.set_source_digest(source);
    FeatureBlock& block = model.blocks.emplace_back();
    block.columns = {0};
    block.center = {0};
    block.weights.AddRow({1});
    model.bias = {0};
    model.rules = rules;
    return model;
  }

  // Puts a current model in place, and returns the folders that were moved aside.
  std::vector<fs::path> Rebuild() {
    CHECK_OK(ReplaceDefaultModel(Tiny(DefaultModelSource(), "# built")));
    CHECK_EQ(LoadModel(DefaultModelFolder())->manifest.source_digest(), DefaultModelSource());
    return fs::exists(home_ / "replaced") ? Entries(home_ / "replaced") : std::vector<fs::path>();
  }

  const ScratchFolder home_;
};

TEST_F(DefaultModelTest, AnUntouchedOldModelIsSimplyReplaced) {
  ASSERT_OK(SaveModel(Tiny("old", "# built"), DefaultModelFolder()));
  EXPECT_THAT(Rebuild(), IsEmpty());
}

TEST_F(DefaultModelTest, AnOldModelWithOtherRulesIsKept) {
  ASSERT_OK(SaveModel(Tiny("old", "# mine"), DefaultModelFolder()));
  const std::vector<fs::path> kept = Rebuild();
  ASSERT_THAT(kept, SizeIs(1));
  EXPECT_EQ(*ReadFile(kept[0] / "rules.yaml"), "# mine");
  EXPECT_EQ(LoadModel(DefaultModelFolder())->rules, "# built");
}

TEST_F(DefaultModelTest, EditedRulesSurviveARepair) {
  ASSERT_OK(SaveModel(Tiny(DefaultModelSource(), "# mine"), DefaultModelFolder()));
  Put(DefaultModelFolder() / "weights.safetensors", "damaged");
  EXPECT_THAT(Rebuild(), IsEmpty());
  EXPECT_EQ(LoadModel(DefaultModelFolder())->rules, "# mine");
}

TEST_F(DefaultModelTest, StrayFilesAreKept) {
  ASSERT_OK(SaveModel(Tiny("old", "# built"), DefaultModelFolder()));
  Put(DefaultModelFolder() / "rules.yaml~", "# mine");
  const std::vector<fs::path> kept = Rebuild();
  ASSERT_THAT(kept, SizeIs(1));
  EXPECT_TRUE(fs::exists(kept[0] / "rules.yaml~"));
}

}  // namespace
}  // namespace tagbank
