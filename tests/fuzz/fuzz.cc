// libFuzzer targets for the formats that we parse. $TAGBANK_FUZZ names the one to run; without it,
// the program lists them. What a parser accepts is also used, and must keep its header's promises.
#include <glib.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <map>
#include <opencv2/core.hpp>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/detectors.h"
#include "common/model_folder.h"
#include "common/safetensors.h"
#include "common/xmp/keywords.h"
#include "common/xmp/sidecar_files.h"
#include "services/classifier/scorer.h"
#include "services/features/classic/classic.h"
#include "services/features/classic/hog/detector.h"
#include "services/features/classic/hog/release.h"
#include "services/reasoner/model_reasoner.h"
#include "services/training/data/boxes.h"
#include "services/training/vocabulary.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

// An input holds the contents of several files, with this between them.
constexpr std::string_view kNextFile = "\n@@\n";

struct Target {
  // The files that an input fills, in order. With none, `read` gets the input itself.
  std::vector<std::string> files;
  // Fails if the input is refused, and aborts if a promise is broken.
  std::function<absl::Status(std::string_view)> read;
  // Inputs that `read` accepts.
  std::vector<std::string> seeds;
  // Whether the files name other files.
  bool has_paths = false;
};

// Two levels deep, since readers look for pictures above the folder they are given.
const fs::path& Folder() {
  static const ScratchFolder scratch;
  static const fs::path folder = scratch / "above/set";
  return folder;
}

void Put(const fs::path& name, std::string_view bytes) {
  CHECK_OK(MakeFolder((Folder() / name).parent_path()));
  CHECK_OK(WriteFile(Folder() / name, bytes, /*sync=*/false));
}

std::string Files(const std::vector<std::string>& contents) {
  return absl::StrJoin(contents, kNextFile);
}

// In an input, a safetensors file is its table, a null and its data. A mutation that changed the
// table's length would otherwise never get past the first check.
std::string Framed(std::string_view input) {
  std::pair<std::string, std::string> parts = absl::StrSplit(input, absl::MaxSplits('\0', 1));
  parts.first.resize((parts.first.size() + 7) / 8 * 8, ' ');
  const uint64_t size = parts.first.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + parts.first +
         parts.second;
}

std::string Unframed(std::string_view file) {
  uint64_t size = 0;
  std::memcpy(&size, file.data(), sizeof size);
  return std::string(file.substr(sizeof size)).insert(size, 1, '\0');
}

// The files that the program has saved in Folder(), as an input.
std::string Saved(const std::vector<std::string>& names) {
  std::vector<std::string> contents;
  for (const std::string& name : names) {
    const std::string bytes = ReadFile(Folder() / name).value();
    contents.push_back(name.ends_with(".safetensors") ? Unframed(bytes) : bytes);
  }
  return Files(contents);
}

// Whether a path in `input` might lead out of Folder(), into the files of whoever runs this.
bool MayLeaveFolder(std::string_view input) {
  char before = ' ';
  for (const char c : input) {
    if ((c == '/' || c == '\\') && !absl::ascii_isalnum(before) && before != '<') return true;
    if (c == '.' && before == '.') return true;
    if (c != '\0') before = c;  // UTF-16 has nulls between these characters.
  }
  return false;
}

absl::Status Run(const Target& target, std::string_view input) {
  if (target.has_paths && MayLeaveFolder(input)) return Invalid("a path may leave the folder");
  std::vector<std::string_view> contents = absl::StrSplit(input, kNextFile);
  contents.resize(target.files.size());
  for (size_t i = 0; i < contents.size(); ++i) {
    const std::string& name = target.files[i];
    Put(name, name.ends_with(".safetensors") ? Framed(contents[i]) : std::string(contents[i]));
  }
  return target.read(input);
}

void CheckProbabilities(const std::vector<float>& scores) {
  for (const float score : scores) CHECK(score >= 0 && score <= 1) << score;
}

void CheckText(std::string_view text) {
  CHECK(g_utf8_validate_len(text.data(), text.size(), nullptr)) << text;
}

constexpr std::string_view kRules = R"(mode: joint
exclusive:
  - &group [a, b, "c"]
  - {labels: [d, e], confidence: 0.9, support: 20, weight: 2.5}
implies:
  - {if: a, then: d}
  - if: f # usually
    then: e
    confidence: 0.8
    weight: 1
refit:
  - {label: b, scale: 1.5, bias: -1}
)";

absl::Status UseRules(std::string_view input) {
  ASSIGN_OR_RETURN(const Rules rules, ParseRules(input));
  CHECK_OK(ParseRules(FormatRules(rules))) << FormatRules(rules);
  static const ModelReasoner plain =
      ModelReasoner::ForLabels({"a", "b", "c", "d", "e", "f"}).value();
  ASSIGN_OR_RETURN(const ModelReasoner reasoner, plain.With(rules));
  CheckProbabilities(reasoner.Reason({0.9F, 0.8F, 0, 0.3F, 1, 0.5F}).value().scores);
  return absl::OkStatus();
}

Target VocabularyTarget() {
  const auto read = [](std::string_view input) {
    const absl::StatusOr<Vocabulary> vocabulary = ParseVocabulary(input);
    if (!vocabulary.ok()) return vocabulary.status();
    std::vector<std::string> names;
    for (const VocabularyLabel& label : vocabulary->labels) {
      CheckText(names.emplace_back(label.name));
      std::ranges::for_each(label.aliases, CheckText);
      std::ranges::for_each(label.prompts, CheckText);
    }
    CHECK_OK(ParseRules(FormatRules(vocabulary->rules))) << FormatRules(vocabulary->rules);
    return ModelReasoner::ForLabels(names).value().With(vocabulary->rules).status();
  };
  return {{},
          read,
          {"dog, caf\xC3\xA9 # two\r\ncat\n", "- dog\n- \"c\\x61\\u0074 \\\"\\L\"\n",
           "labels:\n  dog: {aliases: [hound], parents: pet, prompts: [\"a dog\"], fitted: true}\n"
           "  cat:\n  pet:\nexclusive:\n  - [hound, cat]\n"}};
}

Target WeightsTarget() {
  const auto use = [](std::string_view bytes) -> absl::Status {
    ASSIGN_OR_RETURN(const Safetensors file, Safetensors::Parse(bytes));
    ASSIGN_OR_RETURN(const WeightRows rows, WeightRows::Load(file, "w", 2, 4));
    for (int row = 0; row < rows.rows(); ++row) rows.Dot(row, {1, 2, 3, 4});
    ASSIGN_OR_RETURN(const Tensor<float> matrix, file.Get<float>("m", {2, Safetensors::kAny}));
    CHECK_EQ(std::ssize(matrix.values), 2 * matrix.shape[1]);
    return Safetensors::Parse(file.Serialize()).status();
  };
  WeightRows rows;
  rows.AddRow({1, 0, 2, 3});
  rows.AddRow({4}, 2);
  const std::vector<float> matrix = {1, 2, 3, 4};
  Safetensors file;
  rows.Save("w", file);
  file.Add<float>("m", matrix, {2, 2});
  return {{},
          [use](std::string_view input) {
            return use(input).ok() ? absl::OkStatus() : use(Framed(input));
          },
          {file.Serialize(), Unframed(file.Serialize())}};
}

absl::Status UseModel(std::string_view /*input*/) {
  ASSIGN_OR_RETURN(Model loaded, LoadModel(Folder()));
  const auto model = std::make_shared<const Model>(std::move(loaded));
  std::vector<std::vector<float>> features;
  for (const FeatureBlock& block : model->blocks) features.emplace_back(block.columns.size(), 0.5F);
  ASSIGN_OR_RETURN(const std::vector<float> scores,
                   Score(*model, FeatureViews(features.begin(), features.end())));
  CheckProbabilities(scores);
  ASSIGN_OR_RETURN(const ModelReasoner reasoner, ModelReasoner::For(model));
  CheckProbabilities(reasoner.Reason(scores).value().scores);
  return absl::OkStatus();
}

Target ModelTarget() {
  Model model;
  model.manifest.add_labels()->set_name("dog");
  model.manifest.add_labels()->set_name("pet");
  model.manifest.mutable_labels(0)->add_aliases("hound");
  model.manifest.mutable_labels(1)->set_threshold(0.25F);
  model.bias = {1, -1};
  model.rules = "implies: [{if: dog, then: pet}]";
  for (const std::string_view name : {kGist, kSift}) {
    model.manifest.add_features()->set_name(name);
    FeatureBlock& block = model.blocks.emplace_back();
    block.columns = {0, 2, 5};
    block.center = {1, 2, 3};
    block.weights.AddRow({1, 0, -2});
    block.weights.AddRow({3, 4});
  }
  model.manifest.mutable_features(1)->set_words(1);
  model.blocks[1].filters = Matrix::Ones(1, 2);
  Target target = {{"manifest.json", "weights.safetensors", "rules.yaml"}, UseModel, {}};
  for (const bool single_label : {false, true}) {
    model.manifest.set_single_label(single_label);
    CHECK_OK(SaveModel(model, Folder()));
    target.seeds.push_back(Saved(target.files));
    model.rules.clear();
  }
  return target;
}

absl::Status Extract(const Detectors& detectors) {
  if (IsNeural(detectors.spec.name())) return absl::OkStatus();
  const std::vector<bool> wanted(detectors.spec.objects_size(), true);
  ASSIGN_OR_RETURN(const PixelFeature feature,
                   MakePixelFeature(detectors.spec, detectors.filters, wanted));
  cv::Mat picture(24, 32, CV_8UC3);
  cv::RNG(1).fill(picture, cv::RNG::UNIFORM, 0, 256);
  const std::vector<float> values = feature(picture);
  CHECK(AsVector(values).allFinite());
  CHECK_EQ(std::ssize(values) * (detectors.spec.chi2_map() ? kChi2Terms : 1),
           FeatureSize(detectors.spec).value());
  return absl::OkStatus();
}

Target DetectorsTarget() {
  const auto read = [](std::string_view /*input*/) -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<Detectors> features, LoadDetectors(Folder()));
    for (const Detectors& detectors : features) RETURN_IF_ERROR(Extract(detectors));
    return absl::OkStatus();
  };
  const RootFilter filter = {.weights = {1, 2, std::vector<float>(2 * kHogChannels, 0.5F)}};
  Detectors words = {.spec = {}, .filters = Matrix::Ones(1, 128)};
  words.spec.set_name(kSift);
  words.spec.set_words(1);
  Target target = {{"detectors.json", "filters.safetensors"}, read, {}};
  for (const Detectors& seed : {MakeHogDetectors({"dog"}, {{{filter, filter}}}).value(), words}) {
    CHECK_OK(SaveDetectors({seed}, Folder()));
    target.seeds.push_back(Saved(target.files));
  }
  return target;
}

Target ReleaseTarget() {
  const auto read = [](std::string_view /*input*/) -> absl::Status {
    ASSIGN_OR_RETURN(const Detectors detectors, ReadRelease(Folder()));
    CHECK_OK(CheckFilters(detectors.spec, detectors.filters));
    CHECK_OK(MakePixelFeature(detectors.spec, detectors.filters, {}));
    std::ranges::for_each(detectors.spec.objects(), CheckText);
    return absl::OkStatus();
  };
  const std::string model = absl::StrCat(
      "sbin[1, 1] = [8] w[1, 1, 31] = [", absl::StrJoin(std::vector(31, 2), ","),
      "] offsets{w[1, 1] = [-1.5] blocksizes[ numcomponents[1, 1] = [1] ", "partfilters{0, 0}");
  return {{"objectlist.txt", "models/1_hard.text", "models/2_hard.text", "models/3_hard.text"},
          read,
          {Files({"Objects\n1-dog\n2-Dog\n3-cat\n", model, model, model})}};
}

void CheckDataset(const Dataset& dataset) {
  std::ranges::for_each(dataset.labels, CheckText);
  CHECK_OK(LabelIndex::Of(dataset.labels));
  CHECK_EQ(dataset.truth.rows(), std::ssize(dataset.images));
  CHECK_EQ(dataset.truth.cols(), std::ssize(dataset.labels));
  CHECK(dataset.truth.minCoeff() >= kUnknown && dataset.truth.maxCoeff() <= kPresent);
}

absl::Status UseDataset(std::string_view /*input*/) {
  ASSIGN_OR_RETURN(const Dataset dataset, ReadDataset(Folder(), Purpose::kTraining));
  CheckDataset(dataset);
  if (const absl::StatusOr<BoxSet> set = ReadBoxes(Folder(), Purpose::kTraining); set.ok()) {
    CheckDataset(set->dataset);
    CHECK_EQ(set->objects.size(), dataset.images.size());
    for (const BoxedObject& object : set->objects | std::views::join) {
      CHECK(object.label >= 0 && object.label < std::ssize(dataset.labels));
      CHECK(object.box.width() > 0 && object.box.height() > 0 && std::isfinite(object.box.area()));
    }
  }
  return absl::OkStatus();
}

Target DatasetTarget(std::vector<std::string> files, std::vector<std::string> seeds) {
  for (const char* picture : {"images/a.jpg", "images/b.png"}) Put(picture, "not opened");
  return {std::move(files), UseDataset, std::move(seeds), /*has_paths=*/true};
}

Target CsvTarget() {
  return DatasetTarget({"labels.csv"},
                       {"image,labels\nimages/a.jpg,\"dog;caf\xC3\xA9\"\nimages/b.png,cat\n",
                        "\xEF\xBB\xBFMy set\r\nfile;dog;cat\r\na.jpg;1;0\r\nb.png;;yes\r\n",
                        "image\tlabel\nimages/a.jpg\tdog\nimages/b.png\tcat\n"});
}

Target CocoTarget() {
  return DatasetTarget({"instances.json"}, {R"({"images": [{"id": 1, "file_name": "a.jpg"},
{"id": "b", "file_name": "b.png"}], "categories": [{"id": 7, "name": "dog"}], "annotations": [
{"image_id": 1, "category_id": 7.0, "bbox": [1, 2.5, 3, 4], "iscrowd": false, "x": [[null]]}]})"});
}

Target VocTarget() {
  const std::string xml = R"(<annotation><filename>a.jpg</filename><object><name>d&#111;g</name>
<difficult>0</difficult><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3.5</xmax><ymax>4</ymax></bndbox>
</object></annotation>)";
  return DatasetTarget({"Annotations/a.xml", "Annotations/b.xml", "ImageSets/Main/train.txt"},
                       {Files({xml, "<annotation></annotation>", "a\nb\n"})});
}

Target YoloTarget() {
  const std::string boxes = "0 0.5 0.5 0.2 0.1 # box\n1 0 0 1 0 0.5 1\n";
  return DatasetTarget({"data.yaml", "labels/a.txt", "list.txt"},
                       {Files({"path: .\ntrain: images\nnc: 2\nnames: [dog, cat]\n", boxes}),
                        Files({"train: [list.txt]\nkpt_shape: 1\nnames:\n  0: dog\n  1: cat\n",
                               boxes, "images/a.jpg\nimages/b.png\n"})});
}

// Keywords are read as a data set. Then ours are added, which must hide none and happen only once.
absl::Status UseXmp(std::string_view input) {
  RETURN_IF_ERROR(UseDataset(input));
  ASSIGN_OR_RETURN(XmpPacket packet, ReadSidecar(Folder() / "a.jpg.xmp"));
  const size_t theirs = UserKeywords(packet).size();
  const std::vector<Keyword> ours = {{"animal", "<dog>"}};
  RETURN_IF_ERROR(SetOurKeywords(ours, packet).status());
  absl::StatusOr<XmpPacket> saved = XmpPacket::Parse(packet.Serialize());
  CHECK_OK(saved);
  CHECK_GE(UserKeywords(*saved).size(), theirs);
  CHECK(!SetOurKeywords(ours, *saved).value());
  return absl::OkStatus();
}

Target XmpTarget() {
  using std::string_literals::operator""s;
  const std::string xmp = R"(<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- a -->
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description r:about='"'
xmlns:d="http://purl.org/dc/elements/1.1/" d:subject="d&#111;g" xmlns:t="urn:tagbank:xmp:1.0/">
<TagsList xmlns="http://www.digikam.org/ns/1.0/"><r:Seq><r:li>a/b</r:li><r:li>tagbank/c</r:li>
</r:Seq></TagsList><t:Given><![CDATA[tagbank|c]]></t:Given></r:Description></r:RDF></x:xmpmeta>)";
  const std::string iptc =
      "\xFF\xD8\xFF\xED\0\x24Photoshop 3.0\0"
      "8BIM\4\4\0\0\0\0\0\x08\x1C\2\x19\0\3cat"s;
  Put("a.jpg", "not opened");
  return {{"a.jpg.xmp", "b.jpg"}, UseXmp, {Files({xmp, iptc}), Files({"", xmp})}};
}

// Exits if no target is named.
Target ChosenTarget() {
  const std::map<std::string, Target (*)()> targets = {
      {"coco", CocoTarget},
      {"csv", CsvTarget},
      {"detectors", DetectorsTarget},
      {"model", ModelTarget},
      {"release", ReleaseTarget},
      {"rules", [] { return Target{{}, UseRules, {std::string(kRules)}}; }},
      {"voc", VocTarget},
      {"vocabulary", VocabularyTarget},
      {"weights", WeightsTarget},
      {"xmp", XmpTarget},
      {"yolo", YoloTarget}};
  const char* name = std::getenv("TAGBANK_FUZZ");
  if (name != nullptr) return targets.at(name)();
  for (const auto& [known, make] : targets) std::cout << known << "\n";
  std::exit(EXIT_SUCCESS);
}

const Target& TheTarget() {
  static const Target target = ChosenTarget();
  return target;
}

}  // namespace

// A refused seed would leave most of its parser unreached, and nobody the wiser.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* corpus = std::getenv("TAGBANK_FUZZ_CORPUS");
  int number = 0;
  for (const std::string& seed : TheTarget().seeds) {
    CHECK_OK(Run(TheTarget(), seed)) << seed;
    if (corpus != nullptr) CHECK_OK(WriteFile(absl::StrCat(corpus, "/seed-", ++number), seed));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Run(TheTarget(), {reinterpret_cast<const char*>(data), size}).IgnoreError();
  return 0;
}

}  // namespace tagbank
