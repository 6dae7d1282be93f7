#include "services/training/data/dataset.h"

#include <algorithm>
#include <map>
#include <random>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "services/training/data/builder.h"
#include "services/training/data/csv.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The rows as "LINE:cell/cell", or the error.
std::string Rows(std::string_view csv) {
  std::vector<std::string> rows;
  const absl::Status status = ForEachCsvRow(csv, [&](const CsvRow& row) {
    rows.push_back(absl::StrCat(row.line, ":", absl::StrJoin(row.cells, "/")));
    return absl::OkStatus();
  });
  return status.ok() ? absl::StrJoin(rows, " ") : std::string(status.message());
}

TEST(Csv, ReadsTablesAsTheyAreSaved) {
  for (const char* csv : {"a,b\n1,2", "a;b\r\n1;2\r\n", "a\tb\r1\t2\r", "a|b\n1|2\n",
                          "\xEF\xBB\xBF\"a\", \"b\" ,,\n 1 ,2\xC2\xA0\n,,\n\n"}) {
    EXPECT_EQ(Rows(csv), "1:a/b 2:1/2") << csv;
  }
  EXPECT_EQ(Rows("My table;\n;\n;b\xC3\xA9;c\nx;0,5;1,5\n"), "3:/b\xC3\xA9/c 4:x/0,5/1,5");
  EXPECT_EQ(Rows("sep=,\na;b,c\n"), "2:a;b/c");
  EXPECT_EQ(Rows("a,b\n\"x,\"\"\ny\",5\"\nz\n"), "1:a/b 2:x,\"\ny/5\" 4:z");
}

TEST(Csv, CellsStayTextInASpreadsheetAndReadBack) {
  EXPECT_EQ(CsvCell("=1+1"), "'=1+1");
  EXPECT_EQ(CsvCell("''@a"), "'''@a");
  EXPECT_EQ(CsvCell("'tis"), "'tis");
  EXPECT_EQ(CsvCell("-a;\"b"), "\"'-a;\"\"b\"");
  std::mt19937 random(0);
  constexpr std::string_view kCharacters = "''=+-@\",;|a";
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text(1 + (random() % 4), ' ');
    for (char& c : text) c = kCharacters[random() % kCharacters.size()];
    EXPECT_EQ(Rows(absl::StrCat("a,b\nx,", CsvCell(text))), "1:a/b 2:x/" + text);
  }
  EXPECT_EQ(Rows(absl::StrCat("a,b\nx,", CsvCell("\tb"))), "1:a/b 2:x/\tb");
}

TEST(Csv, NamesTheLineAtFault) {
  EXPECT_EQ(Rows("a,b\n1,\"2\n3,4\n"), "line 2: a quote is never closed");
  EXPECT_THAT(Rows("a,b\n1,\"2\n3,\"4\"\n"), HasSubstr("line 2: text follows a closing quote"));
  EXPECT_THAT(Rows("a,b\n1,caf\xE9\n"), HasSubstr("line 2: the text is not UTF-8"));
  EXPECT_THAT(Rows({"\xFF\xFEx\0", 4}), HasSubstr("UTF-16"));
  EXPECT_THAT(Rows(""), HasSubstr("no table"));
  EXPECT_THAT(Rows(std::string(200'000, ',')), HasSubstr("at most 100000 cells"));
}

TEST(DatasetBuilder, RefusesWhatIsPastItsLimits) {
  DatasetBuilder images({.images = 1});
  ASSERT_OK(images.AddImage("a"));
  ASSERT_OK(images.AddImage("./a"));
  EXPECT_THAT(images.AddImage("b"), IsInvalid("at most 1 images"));
  DatasetBuilder labels({.labels = 1});
  ASSERT_OK(labels.AddLabel("a"));
  EXPECT_THAT(labels.AddLabel("b"), IsInvalid("at most 1 labels"));
  DatasetBuilder pairs({.pairs = 1});
  ASSERT_OK(pairs.AddLabel("a"));
  ASSERT_OK(pairs.AddImage("a"));
  EXPECT_THAT(pairs.AddImage("b"), IsInvalid("2 images times 1 labels"));
}

TEST(DatasetBuilder, RefusesNamesThatAreNoLabels) {
  DatasetBuilder builder;
  EXPECT_THAT(builder.AddLabel("caf\xE9"), IsInvalid("not UTF-8"));
  EXPECT_THAT(builder.AddLabel("a\x1B[2J"), IsInvalid("\"a [2J\" is no label"));
  EXPECT_THAT(builder.AddLabel("--"), IsInvalid("is no label"));
  EXPECT_THAT(builder.AddLabel(std::string(201, 'a')), IsInvalid("200 bytes"));
}

class DatasetTest : public testing::Test {
 protected:
  void Put(const fs::path& name, std::string_view text = "") {
    ASSERT_OK(MakeFolder((root_ / name).parent_path()));
    ASSERT_OK(WriteFile(root_ / name, text, /*sync=*/false));
  }

  // "cat,dog a.jpg=10 b.jpg=0?", or the error.
  std::string Read(const fs::path& name = "", Purpose purpose = Purpose::kTraining) {
    const absl::StatusOr<Dataset> data = ReadDataset(root_ / name, purpose);
    if (!data.ok()) return std::string(data.status().message());
    notes_ = data->notes;
    std::string text = absl::StrJoin(data->labels, ",");
    for (int i = 0; i < data->truth.rows(); ++i) {
      const fs::path path = data->images[i].lexically_normal().lexically_relative(root_.path());
      absl::StrAppend(&text, " ", path.string(), "=");
      for (const int8_t value : data->truth.row(i)) text += "?01"[value + 1];
    }
    return text;
  }

  std::string ReadText(const fs::path& name, std::string_view text) {
    Put(name, text);
    return Read(name);
  }
  std::string Table(std::string_view csv) { return ReadText("t.csv", csv); }

  ScratchFolder root_;
  std::vector<std::string> notes_;
};

TEST_F(DatasetTest, FoldersAreLabels) {
  for (const char* name : {"Hot Dog/a.jpg", "cat/2020/b.png", "cat/notes.txt", "hot_dog/c.jpg",
                           "loose.jpg", "@eaDir/x.jpg", "empty/x.txt", "classes.txt", "x.csv"}) {
    Put(name);
  }
  EXPECT_EQ(Read(), "Hot Dog,cat Hot Dog/a.jpg=10 cat/2020/b.png=01 hot_dog/c.jpg=10");
  EXPECT_THAT(notes_, Contains(HasSubstr("loose.jpg")));
  EXPECT_THAT(notes_, Contains(HasSubstr("\"hot_dog\" into \"Hot Dog\"")));
}

TEST_F(DatasetTest, NotFoldersHoldCounterExamples) {
  for (const char* name : {"Not-rex/a.jpg", "not sure/b.jpg", "rex/c.jpg"}) Put(name);
  EXPECT_EQ(Read(), "rex,not sure Not-rex/a.jpg=0? not sure/b.jpg=01 rex/c.jpg=10");
}

// `plain` and `paths` are lists with ";" between their items.
std::string Xmp(std::string_view plain, std::string_view paths = "") {
  const auto bag = [](std::string_view list) {
    return absl::StrCat("<r:Bag><r:li>", absl::StrReplaceAll(list, {{";", "</r:li><r:li>"}}),
                        "</r:li></r:Bag>");
  };
  return absl::Substitute(R"(<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description xmlns="http://purl.org/dc/elements/1.1/" xmlns:l="http://ns.adobe.com/lightroom/1.0/">
<subject>$0</subject><l:hierarchicalSubject>$1</l:hierarchicalSubject></r:Description></r:RDF>)",
                          bag(plain), bag(paths));
}

TEST_F(DatasetTest, KeywordsAreLabelsAtEveryLevel) {
  for (const char* name : {"a.jpg", "2024/b.cr2", "2024/b.jpg", "c.jpg", "d.jpg", "e.jpg"}) {
    Put(name, "pixels");
  }
  Put("2024/b.XMP", Xmp("Paris", "France|Paris"));
  Put("a.jpg.xmp", Xmp("paris;dog", "tagbank|dog;darktable|format|jpg"));
  Put("c.jpg.xmp", Xmp("Rex"));
  Put("d.jpg.xmp", Xmp("dog", "tagbank|dog"));
  Put("e.jpg.xmp", "<cut");
  EXPECT_EQ(Read(), "France,Paris,Rex 2024/b.cr2=110 a.jpg=?10 c.jpg=001");
  EXPECT_THAT(notes_, Contains(HasSubstr("no keywords of yours, left out: \"b.jpg\" and 1 more")));
  EXPECT_THAT(notes_, Contains(HasSubstr("e.jpg.xmp: line 1: not valid XML")));
}

TEST_F(DatasetTest, KeywordsOrFoldersAreNotGuessed) {
  for (const char* name : {"cat/a.jpg", "cat/b.jpg", "dog/c.jpg"}) Put(name, "pixels");
  const auto labels = [&](std::string_view prefix) {
    const auto data = ReadDataset(absl::StrCat(prefix, root_.path().string()), Purpose::kTraining);
    return data.ok() ? absl::StrJoin(data->labels, ",") : std::string(data.status().message());
  };
  Put("cat/a.jpg.xmp", Xmp("cat", "tagbank|cat"));
  EXPECT_THAT(labels("keywords:"), HasSubstr("found no photo with keywords"));
  Put("cat/b.jpg.xmp", Xmp("Mia"));
  EXPECT_EQ(Read(), "cat,dog cat/a.jpg=10 cat/b.jpg=10 dog/c.jpg=01");
  EXPECT_THAT(notes_, Contains(HasSubstr("1 of 3 pictures have keywords")));
  Put("dog/c.jpg.xmp", Xmp("Rex"));
  EXPECT_THAT(Read(), HasSubstr("or \"folders:\" to take the subfolders"));
  EXPECT_EQ(labels("keywords:"), "Mia,Rex");
  EXPECT_EQ(labels("folders:"), "cat,dog");
  EXPECT_THAT(labels("keywords:none"), HasSubstr("no such folder"));
}

TEST_F(DatasetTest, AnnotatesOwnTableIsReadWithoutItsFailures) {
  EXPECT_EQ(Table("image,labels,scores,error\na.jpg,'=1+1,1,\nb.jpg,?,,not an image\nc.jpg,,,\n"),
            "=1+1 a.jpg=1 c.jpg=0");
}

TEST_F(DatasetTest, PartsAreChosenByPurpose) {
  Put("train/train/a.jpg");
  Put("@eaDir/x.jpg");
  EXPECT_EQ(Read(), "train train/train/a.jpg=1");
  EXPECT_THAT(Read("", Purpose::kEvaluation), HasSubstr("no single part for evaluation"));
  Put("val/car/b.jpg");
  EXPECT_EQ(Read("", Purpose::kEvaluation), "car val/car/b.jpg=1");
  Put("Test/c.jpg");
  EXPECT_THAT(Read("", Purpose::kEvaluation), HasSubstr("Test: found no subfolder"));
}

TEST_F(DatasetTest, ADisksOwnFoldersDoNotTurnPartsIntoLabels) {
  for (const char* name : {"train/cat/a.jpg", "test/cat/b.jpg", "lost+found/x.jpg",
                           "System Volume Information/y.jpg"}) {
    Put(name);
  }
  EXPECT_EQ(Read(), "cat train/cat/a.jpg=1");
}

TEST_F(DatasetTest, AFileServersThumbnailsDoNotHideYolo) {
  Put("a.jpg");
  Put("a.txt", "0 .5 .5 .1 .1");
  Put("classes.txt", "dog\n");
  Put("@eaDir/a.jpg/thumbnail.jpg");
  EXPECT_EQ(Read(), "dog a.jpg=1");
}

TEST_F(DatasetTest, LabelsMayStartAsSystemFoldersDo) {
  Put("#beach/a.jpg");
  Put("@home/b.jpg");
  Put("notes.csv", "day,place\n1,Lisbon\n");
  EXPECT_EQ(Read(), "#beach,@home #beach/a.jpg=10 @home/b.jpg=01");
}

TEST_F(DatasetTest, TrainIsALabelAmongOthers) {
  Put("car/a.jpg");
  Put("train/b.jpg");
  EXPECT_EQ(Read(), "car,train car/a.jpg=10 train/b.jpg=01");
}

TEST_F(DatasetTest, AFolderStandsForItsTable) {
  Put("images/a.jpg");
  Put("test.csv", "image,labels\nimages/a.jpg,cat\n");
  EXPECT_THAT(Read(), HasSubstr("no single part for training"));
  Put("train.csv", "image,labels\nimages/a.jpg,dog\n");
  EXPECT_EQ(Read(), "dog images/a.jpg=1");
  EXPECT_EQ(Read("", Purpose::kEvaluation), "cat images/a.jpg=1");
}

TEST_F(DatasetTest, SaysWhatIsNoDataSet) {
  EXPECT_THAT(Read("gone"), HasSubstr("No such file"));
  EXPECT_THAT(Read(), HasSubstr("no subfolder with pictures"));
  EXPECT_THAT(ReadText("a.jpg", ""), HasSubstr("one picture"));
  EXPECT_THAT(ReadText("a.xlsx", ""), HasSubstr("as CSV"));
  EXPECT_THAT(ReadText("a.txt", "cat\ndog\n"), HasSubstr("tagbank train --words FILE"));
  EXPECT_THAT(ReadText("a.txt", "cat, dog\n"), HasSubstr("tagbank train --words FILE"));
  EXPECT_THAT(ReadText("a.yaml", "labels: [cat]"), HasSubstr("tagbank train --words FILE"));
}

TEST_F(DatasetTest, ListsOfLabels) {
  EXPECT_EQ(Table("image,labels\na.jpg,cat|dog\nb.jpg,\nc.jpg,?dog\nd.jpg,?|!cat\ne.jpg,?\n"),
            "cat,dog a.jpg=11 b.jpg=00 c.jpg=0? d.jpg=0? e.jpg=??");
  EXPECT_EQ(Table("Photos;2024\nID;Tags;File Name\n1;cat;x\\a.jpg\n2; Dog | CAT ;./x/a.jpg\n"
                  "ID;Tags;File Name\n;2;Total\n"),
            "cat,Dog x/a.jpg=11");
  EXPECT_THAT(notes_, Contains(HasSubstr("left out: line 6")));
  EXPECT_EQ(Table(absl::StrCat("Bild,Rasse\n", (root_ / "a.jpg").string(), ",pug")), "pug a.jpg=1");
  EXPECT_EQ(Table("image,labels\na.jpg,cat\na.jpg,!cat\n"), "cat a.jpg=1");
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("both present and absent")));
}

TEST_F(DatasetTest, ColumnsOfFlags) {
  EXPECT_EQ(Table("id,image,width,cat,tag\n0,a.jpg,64,TRUE,0.0\n1,b.jpg,48,?,yes\n"),
            "cat,tag a.jpg=10 b.jpg=?1");
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("not read as labels: \"id\" and 1 more")));
  EXPECT_EQ(Table("image;hot\u00A0dog\na.jpg;1,0E+00\nb.jpg;0,0\nTotal;7\n"),
            "hot dog a.jpg=1 b.jpg=0");
  EXPECT_EQ(Table("image,cat\na.jpg,1\nb.jpg,-1\n"), "cat a.jpg=1 b.jpg=0");
  EXPECT_EQ(Table("image,cat\na.jpg,0\nb.jpg,-1\n"), "cat a.jpg=0 b.jpg=?");
  EXPECT_EQ(Table("image,cat\na.jpg,✓\nb.jpg,x\n"), "cat a.jpg=1 b.jpg=0");
}

TEST_F(DatasetTest, BlankIsAbsentOnlyWhereNobodyWritesNo) {
  EXPECT_EQ(Table("image,cat,dog\na.jpg,1,\nb.jpg,,1\n"), "cat,dog a.jpg=10 b.jpg=01");
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("blank means absent")));
  EXPECT_EQ(Table("image,cat,dog\na.jpg,1,0\nb.jpg,,\n"), "cat,dog a.jpg=10 b.jpg=??");
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("blank means unknown")));
  EXPECT_EQ(Table("image,cat,dog\na.jpg,x,0\nb.jpg,,\n"), "cat,dog a.jpg=10 b.jpg=0?");
}

TEST_F(DatasetTest, BadTables) {
  for (const auto& [csv, message] : std::map<std::string, std::string>{
           {"a.jpg,cat\n", "line 1: expected a header"},
           {"image,labels\n", "no rows"},
           {"x,y\n1,2\n", "no column is named \"image\""},
           {"image,labels\na.jpg,\n", "found no labels"},
           {"image,labels\na.jpg,cat,dog\n", "line 2: \"dog\" is under no column"},
           {"image,labels\na.jpg,cat\n,dog\n", "line 3: the row names no image"},
           {"image,labels\nC:\\a.jpg,cat\n", "not on this computer"},
           {"image,labels,Labels\na.jpg,cat,dog\n", "two columns are named"},
           {"image,who,where\na.jpg,Rex,park\n", "no column is named \"labels\""},
           {"image,cat\na.jpg,1\nb.jpg,ye\n", "line 3: the column \"cat\" has \"ye\""}}) {
    EXPECT_THAT(Table(csv), HasSubstr(message)) << csv;
  }
}

constexpr std::string_view kCoco = R"({
  "annotations": [{"image_id": 7.0, "segmentation": {"id": [[1]], "image_id": 0}, "category_id": 9}],
  "licenses": [{"id": 1, "name": "x"}],
  "images": [{"id": "8", "file_name": "b.jpg"}, {"id": 7, "file_name": "a.jpg"}],
  "categories": [{"id": 3, "name": "cat"}, {"id": 9, "name": "dog"}]})";

TEST_F(DatasetTest, CocoFindsItsPictures) {
  Put("annotations/instances_val2017.json", kCoco);
  Put("annotations/captions_val2017.json", "{}");
  EXPECT_THAT(Read("", Purpose::kEvaluation), HasSubstr("cannot find its pictures"));
  Put("val2017/a.jpg");
  EXPECT_EQ(Read("", Purpose::kEvaluation), "cat,dog val2017/b.jpg=00 val2017/a.jpg=01");
  EXPECT_THAT(Read(), HasSubstr("no single part for training"));
}

TEST_F(DatasetTest, CocoInsideAPartWithPathsFromElsewhere) {
  Put("train/_annotations.coco.json", absl::StrReplaceAll(kCoco, {{"a.jpg", "D:\\\\x\\\\a.jpg"}}));
  Put("train/a.jpg");
  EXPECT_EQ(Read(), "cat,dog train/b.jpg=00 train/a.jpg=01");
}

TEST_F(DatasetTest, BadCoco) {
  Put("a.jpg");
  const auto with = [&](std::string_view from, std::string_view to) {
    return ReadText("c.json", absl::StrReplaceAll(kCoco, {{from, to}}));
  };
  EXPECT_THAT(with("7.0", "6"), HasSubstr("\"6\", which is not in \"images\""));
  EXPECT_THAT(with("9}", "4}"), HasSubstr("\"4\", which is not in \"categories\""));
  EXPECT_THAT(with("\"8\"", "7"), HasSubstr("item 2 of \"images\": the id \"7\" is already"));
  EXPECT_THAT(with("category_id", "caption"), HasSubstr("\"category_id\""));
  EXPECT_THAT(with("annotations", "other"), HasSubstr("found no annotations"));
  EXPECT_THAT(with("\"x\"}", "\"x\",}"), HasSubstr("line 3"));
  EXPECT_THAT(ReadText("c.json", std::string(1'000'000, '[')), HasSubstr("not valid JSON"));
}

std::string VocObject(std::string_view name, bool difficult) {
  return absl::Substitute(
      "<object><name>$0</name><difficult>$1</difficult><part><name>head</name></part></object>",
      name, difficult ? 1 : 0);
}

std::string Voc(std::string_view objects) {
  return absl::StrCat("<annotation><filename>old.jpg</filename>", objects, "</annotation>");
}

TEST_F(DatasetTest, VocFollowsItsImageSets) {
  Put("V/Annotations/a.xml", Voc(VocObject("cat", false) + VocObject("cat", true)));
  Put("V/Annotations/b.xml", Voc(VocObject("dog", true)));
  for (const char* name : {"a.jpg", "b.png", "c.jpg"}) Put(fs::path("V/JPEGImages") / name);
  EXPECT_EQ(Read(), "cat,dog V/JPEGImages/a.jpg=10 V/JPEGImages/b.png=0?");
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("no XML file, left out: \"c\"")));
  Put("V/ImageSets/Main/train.txt", "a\r\na\r\n\r\n");
  Put("V/ImageSets/Main/cat_train.txt", "a 1\nb -1\n");
  Put("V/ImageSets/Main/val.txt", "b\n");
  EXPECT_EQ(Read("V"), "cat V/JPEGImages/a.jpg=1");
  EXPECT_EQ(Read("V", Purpose::kEvaluation), "dog V/JPEGImages/b.png=?");
  EXPECT_EQ(Read("V/ImageSets/Main/val.txt"), "dog V/JPEGImages/b.png=?");
  EXPECT_THAT(ReadText("V/ImageSets/Main/x.txt", "a\nz\n"), HasSubstr("z.xml"));
}

TEST_F(DatasetTest, BadVoc) {
  EXPECT_THAT(ReadText("a.xml", "<annotation>\n<a></b>"), HasSubstr("line 2: not valid XML"));
  EXPECT_THAT(Read(), HasSubstr("a.xml: line 2"));
  EXPECT_THAT(ReadText("a.xml", "<annotations/>"), HasSubstr("expected Pascal VOC"));
  EXPECT_THAT(ReadText("a.xml", Voc("<object/>")), HasSubstr("no <name>"));
  EXPECT_THAT(ReadText("a.xml", Voc("<object><name>a</name><difficult>2</difficult></object>")),
              HasSubstr("0 or 1"));
}

TEST_F(DatasetTest, YoloLayouts) {
  for (const char* name : {"train/images/a.jpg", "train/images/b.jpg", "valid/images/c.jpg"}) {
    Put(name);
  }
  Put("train/labels/a.txt", "1 .5 .5 .1 .1\r\n\r\n1.0e+00 .2 .2 .1 .1");
  Put("valid/labels/c.txt", "0 .5 .5 .1 .1");
  Put("list.txt", "./train/images/a.jpg\ntrain\\images\\b.jpg\n");
  const std::string expected = "no,dog train/images/a.jpg=01 train/images/b.jpg=00";
  Put("classes.txt", "no\ndog\n");
  EXPECT_EQ(Read(), expected);
  EXPECT_THAT(notes_, Contains(HasSubstr("background: \"b.jpg\"")));
  EXPECT_EQ(ReadText("data.yaml", "path: /gone\ntrain: [list.txt]\nnames: {0: no, 1: dog}"),
            expected);
  EXPECT_EQ(ReadText("data.yaml", "train:\u00A0list.txt\rnames:\r - no\r - dog\r"), expected);
  Put("data.yaml", "train: ../train/images\nval: ../valid/images\ntest:\nnc: 2\nnames: [no, dog]");
  EXPECT_EQ(Read(), expected);
  EXPECT_EQ(Read("", Purpose::kEvaluation), "no,dog valid/images/c.jpg=10");
}

TEST_F(DatasetTest, BadYolo) {
  Put("images/a.jpg");
  const auto with = [&](std::string_view yaml) { return ReadText("data.yaml", yaml); };
  EXPECT_THAT(with("train: images\nnames: [a]"), HasSubstr("no picture with a label file"));
  EXPECT_THAT(with("train: gone\nnames: [a]"), HasSubstr("cannot find \"gone\""));
  EXPECT_THAT(with("val: images\nnames: [a]"), HasSubstr("\"train:\""));
  EXPECT_THAT(with("train: images"), HasSubstr("no \"names:\""));
  EXPECT_THAT(with("nc: 2\nnames: [a]"), HasSubstr("line 1: \"nc\" is \"2\""));
  EXPECT_THAT(with("names:\n\t0: a\n\t1: b"), HasSubstr("line 2: YAML is indented with spaces"));
  EXPECT_THAT(with("```yaml\nnames: [a]\n```"), HasSubstr("line 1: remove the Markdown fence"));
  EXPECT_THAT(with("names: {a: 0}"), HasSubstr("no class number"));
  Put("labels/a.txt", "\n1 0 0 1 1");
  EXPECT_THAT(with("names: [a]"), HasSubstr("a.txt: line 2: class 1 is not among the 1 names"));
  Put("labels/a.txt", "0.5 0 1 1");
  EXPECT_THAT(with("names: [a]"), HasSubstr("expected a class number"));
}

// Writes one random table of truth in each format. Image 0 has every label, to fix their order.
TEST_F(DatasetTest, ReadsBackWhatWasWritten) {
  std::mt19937 random(3);
  for (int round = 0; round < 25; ++round) {
    std::vector<std::string> names = {"cat", "hot dog", "café", "猫", "a, b", "it's", "null", "7"};
    std::ranges::shuffle(names, random);
    names.resize(1 + random() % names.size());
    const int labels = static_cast<int>(names.size());
    const int images = 2 + static_cast<int>(random() % 8);
    const std::string separator(1, ",;\t"[random() % 3]);
    const std::string end = random() % 2 == 0 ? "\n" : "\r\n";
    const fs::path at = absl::StrCat(round);

    std::string lists = absl::StrCat("image", separator, "labels", end);
    std::string columns = "image";
    std::string yaml = "train: images\nnames:\n";
    std::vector<std::string> categories;
    std::vector<std::string> files;
    std::vector<std::string> objects;
    for (int j = 0; j < labels; ++j) {
      absl::StrAppend(&columns, separator, "\"", names[j], "\"");
      absl::StrAppend(&yaml, "  ", j, ": ", names[j], end);
      categories.push_back(absl::Substitute(R"({"id":$0,"name":"$1"})", 90 - j, names[j]));
    }
    std::string expected = absl::StrJoin(names, ",");
    for (int i = 0; i < images; ++i) {
      const std::string file = absl::StrCat("images/", i, ".jpg");
      std::string list;
      std::string xml;
      std::string boxes;
      absl::StrAppend(&columns, end, file);
      absl::StrAppend(&expected, " ", (at / file).string(), "=");
      for (int j = 0; j < labels; ++j) {
        const char value = i == 0 ? '1' : "10?"[random() % 3];
        expected += value;
        columns += separator + value;
        if (value == '0') continue;
        absl::StrAppend(&list, value == '?' ? "?" : "", names[j], "|");
        xml += VocObject(names[j], value == '?');
        if (value == '?') continue;
        absl::StrAppend(&boxes, j, " .5 .5 1 1", end);
        objects.push_back(absl::Substitute(R"({"image_id":$0,"category_id":$1})", i, 90 - j));
      }
      absl::StrAppend(&lists, file, separator, "\"", list, "\"", end);
      files.push_back(absl::Substitute(R"({"id":$0,"file_name":"$0.jpg"})", i));
      Put(at / file);
      Put(at / absl::StrCat("Annotations/", i, ".xml"), Voc(xml));
      Put(at / absl::StrCat("labels/", i, ".txt"), boxes);
    }
    EXPECT_EQ(Read(at), expected);
    EXPECT_EQ(ReadText(at / "lists.csv", lists), expected);
    EXPECT_EQ(ReadText(at / "columns.csv", columns), expected);
    // The other two cannot say "unknown".
    std::ranges::replace(expected, '?', '0');
    std::ranges::shuffle(objects, random);
    EXPECT_EQ(ReadText(at / "data.yaml", yaml), expected);
    EXPECT_EQ(ReadText(at / "coco.json",
                       absl::Substitute(R"({"annotations":[$0],"images":[$1],"categories":[$2]})",
                                        absl::StrJoin(objects, ","), absl::StrJoin(files, ","),
                                        absl::StrJoin(categories, ","))),
              expected);
  }
}

TEST(PublicData, HasThePublishedSizes) {
  SKIP_WITHOUT_DATA("voc-boxes");
  SKIP_WITHOUT_DATA("scene15");
  SKIP_WITHOUT_DATA("mirflickr");
  for (const auto& [name, size] : std::map<std::string, std::pair<size_t, size_t>>{
           {"voc-boxes", {540, 3}}, {"scene15", {2501, 15}}, {"mirflickr", {2212, 24}}}) {
    ASSERT_OK_AND_ASSIGN(const Dataset train, ReadDataset(DataFolder() / name, Purpose::kTraining));
    ASSERT_OK_AND_ASSIGN(const Dataset test,
                         ReadDataset(DataFolder() / name, Purpose::kEvaluation));
    EXPECT_EQ(std::pair(train.images.size() + test.images.size(), train.labels.size()), size);
  }
}

}  // namespace
}  // namespace tagbank
