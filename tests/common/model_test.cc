// Models: their tensors and labels, their folders, and the store.
#include <functional>
#include <limits>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "common/label_index.h"
#include "common/model_folder.h"
#include "common/model_store.h"
#include "common/safetensors.h"
#include "common/serving/metrics.h"
#include "tests/support/models.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// A file as the format's description lays it out, holding the floats 1 and -2.
std::string TensorFile(std::string table) {
  table.resize(120, ' ');
  return std::string("\x78\0\0\0\0\0\0\0", 8) + table + std::string("\0\0\x80\x3f\0\0\0\xc0", 8);
}

TEST(Safetensors, ReadsTheFormatAndChecksTypeAndShape) {
  const std::string bytes = TensorFile(
      R"({"__metadata__":{"a":"b"},"t":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]}})");
  ASSERT_OK_AND_ASSIGN(const Safetensors file, Safetensors::Parse(bytes));
  ASSERT_OK_AND_ASSIGN(const auto tensor, file.Get<float>("t", {1, Safetensors::kAny}));
  EXPECT_THAT(tensor.shape, ElementsAre(1, 2));
  EXPECT_THAT(tensor.values, ElementsAre(1, -2));
  EXPECT_THAT(file.Get<float>("u", {2}), IsInvalid("u is missing"));
  EXPECT_THAT(file.Get<float>("t", {2}), IsInvalid("is F32 [1, 2], not F32 [2]"));
  EXPECT_THAT(file.Get<int32_t>("t", {1, 2}), IsInvalid("not I32"));
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(Safetensors::Parse(std::string_view(bytes).substr(0, size)).ok()) << size;
  }
}

TEST(Safetensors, RefusesTablesThatDoNotFitTheBytes) {
  for (const char* entry : {
           R"("shape":[3],"data_offsets":[0,8])",
           R"("shape":[-2],"data_offsets":[0,8])",
           R"("shape":[4611686018427387906],"data_offsets":[0,8])",
           R"("shape":[1],"data_offsets":[1,5])",
           R"("shape":[2],"data_offsets":[8,0])",
           R"("shape":[2],"data_offsets":[4,12])",
           R"("shape":[2],"data_offsets":[-8,0])",
           R"("shape":"2","data_offsets":[0,8])",
           R"("shape":[2])",
       }) {
    const std::string bytes = TensorFile(absl::StrCat(R"({"t":{"dtype":"F32",)", entry, "}}"));
    const auto file = Safetensors::Parse(bytes);
    EXPECT_FALSE(file.ok() && file->Get<float>("t", {Safetensors::kAny}).ok()) << entry;
  }
}

TEST(WeightRows, MatchADenseMatrixAfterSavingAndLoading) {
  constexpr int kWidth = 50;
  std::mt19937 random(1);
  std::vector<std::vector<float>> dense;
  WeightRows saved;
  for (int row = 0; row <= 40; ++row) {
    std::vector<float>& values = dense.emplace_back(RandomValues(kWidth, random));
    const int start = row % 7;
    for (int i = 0; i < kWidth; ++i) {
      if (i < start || std::bernoulli_distribution(row / 40.0)(random)) values[i] = 0;
    }
    saved.AddRow(absl::MakeSpan(values).subspan(start), start);
  }
  Safetensors file;
  saved.Save("w", file);
  const std::string bytes = file.Serialize();
  ASSERT_OK_AND_ASSIGN(const WeightRows rows,
                       WeightRows::Load(Safetensors::Parse(bytes).value(), "w", 41, kWidth));
  EXPECT_EQ(rows.width(), kWidth);

  const std::vector<float> input = RandomValues(kWidth, random);
  for (int row = 0; row < rows.rows(); ++row) {
    EXPECT_NEAR(rows.Dot(row, input),
                std::inner_product(input.begin(), input.end(), dense[row].begin(), 0.0), 1e-4);
    std::vector<float> visited(kWidth);
    rows.ForEach(row, [&](int position, float weight) { visited[position] = weight; });
    EXPECT_EQ(visited, dense[row]);
  }
}

TEST(WeightRows, RefuseDamagedTensors) {
  WeightRows rows;
  rows.AddRow({1, 0, 2});
  const auto load_with = [&]<typename T>(const char* name, const std::vector<T>& values) {
    Safetensors file;
    rows.Save("w", file);
    file.Add<T>(name, values);
    return WeightRows::Load(file, "w", 1, 3);
  };
  ASSERT_OK(load_with("w.run_start", std::vector{0, 2}));
  EXPECT_THAT(load_with("w.run_start", std::vector{0, 3}), IsInvalid("reach past"));
  EXPECT_THAT(load_with("w.run_start", std::vector{-1, 2}), IsInvalid("reach past"));
  EXPECT_THAT(load_with("w.first_run", std::vector{0, 3}), IsInvalid("damaged"));
  EXPECT_THAT(load_with("w.first_value", std::vector{0, 5, 2}), IsInvalid("damaged"));
  EXPECT_THAT(load_with("w.values", std::vector{1.0F, kNan}), IsInvalid("damaged"));
}

TEST(LabelIndex, FindsNamesAsPeopleTypeThem) {
  ASSERT_OK_AND_ASSIGN(const auto index, LabelIndex::Of({"hot dog", "Caf\u00e9", "Stra\u00dfe"}));
  EXPECT_EQ(index.Find(" Hot_DOG "), 0);
  EXPECT_EQ(index.Find("hot - dog"), 0);
  EXPECT_EQ(index.Find("CAFE\u0301"), 1);
  EXPECT_EQ(index.Find("STRASSE"), 2);
  EXPECT_EQ(index.Find("hot"), std::nullopt);
  EXPECT_EQ(index.Find("\xff"), std::nullopt);
  EXPECT_EQ(index.Find(std::string_view("hot dog\0x", 9)), std::nullopt);
}

TEST(LabelIndex, SuggestsNamesForSlipsInNamesAndAliases) {
  ASSERT_OK_AND_ASSIGN(const auto index, LabelIndex::Of(RandomModel().manifest));
  EXPECT_EQ(index.Require("Hound").value(), 0);
  EXPECT_THAT(index.Require("dgo"), IsInvalid(R"(unknown label "dgo"; did you mean "dog"?)"));
  EXPECT_THAT(index.Near("hounds"), ElementsAre(0));
  EXPECT_THAT(index.Near("cat"), IsEmpty());
}

TEST(LabelIndex, RefusesEmptyAndSharedNames) {
  EXPECT_THAT(LabelIndex::Of({"dog", "cat", " - "}), IsInvalid("label 3 has an empty name"));
  EXPECT_THAT(LabelIndex::Of({"dog", "cat", "DOG"}), IsInvalid("names two labels"));
}

TEST(CheckModel, NamesWhatDoesNotFit) {
  const std::vector<std::pair<std::string, std::function<void(Model&)>>> cases = {
      {"no labels", [](Model& m) { m.manifest.clear_labels(); }},
      {"names two labels", [](Model& m) { m.manifest.mutable_labels(1)->add_aliases("dog"); }},
      {"threshold", [](Model& m) { m.manifest.mutable_labels(0)->set_threshold(0); }},
      {"threshold", [](Model& m) { m.manifest.mutable_labels(0)->set_threshold(1.5); }},
      {"threshold", [](Model& m) { m.manifest.mutable_labels(0)->set_threshold(kNan); }},
      {"bias", [](Model& m) { m.bias.pop_back(); }},
      {"bias", [](Model& m) { m.bias[0] = kNan; }},
      {"each feature", [](Model& m) { m.blocks.pop_back(); }},
      {"unknown feature", [](Model& m) { m.manifest.mutable_features(0)->set_name("smell"); }},
      {"window of 99", [](Model& m) { m.manifest.mutable_features(1)->set_windows(0, 99); }},
      {"ascend", [](Model& m) { m.blocks[0].columns[1] = 0; }},
      {"ascend", [](Model& m) { m.blocks[0].columns.back() = kEmbeddingSize; }},
      {"do not fit", [](Model& m) { m.blocks[0].center.pop_back(); }},
      {"do not fit", [](Model& m) { m.blocks[0].weights.AddRow({1}); }},
      {"a filter", [](Model& m) { m.manifest.mutable_features(1)->add_objects("lamp"); }},
      {"not finite", [](Model& m) { m.blocks[1].filters(0, 0) = kNan; }},
      {"twice", [](Model& m) { *m.manifest.mutable_features(1) = m.manifest.features(0); }},
  };
  ASSERT_OK(CheckModel(RandomModel()));
  for (const auto& [message, damage] : cases) {
    Model model = RandomModel();
    damage(model);
    EXPECT_THAT(CheckModel(model), IsInvalid(message));
  }
}

class ModelFolder : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(SaveModel(RandomModel(), folder_)); }

  void Edit(const char* file, std::string_view from, std::string_view to) {
    ASSERT_OK_AND_ASSIGN(std::string text, ReadFile(folder_ / file));
    ASSERT_GT(absl::StrReplaceAll({{from, to}}, &text), 0);
    ASSERT_OK(WriteFile(folder_ / file, text));
  }

  std::string Digest() const { return LoadModel(folder_).value().digest; }

  ScratchFolder root_;
  fs::path folder_ = root_ / "default";
};

TEST_F(ModelFolder, GivesBackWhatWasSaved) {
  Model saved = RandomModel();
  saved.manifest.set_format_version(kModelFormatVersion);
  ASSERT_OK_AND_ASSIGN(const Model model, LoadModel(folder_));
  EXPECT_EQ(model.manifest.SerializeAsString(), saved.manifest.SerializeAsString());
  EXPECT_EQ(model.bias, saved.bias);
  EXPECT_EQ(model.rules, saved.rules);
  ASSERT_EQ(model.blocks.size(), 2);
  EXPECT_TRUE(model.blocks[1].filters == saved.blocks[1].filters);
  for (int i = 0; i < 2; ++i) {
    const FeatureBlock& block = saved.blocks[i];
    EXPECT_EQ(model.blocks[i].columns, block.columns);
    EXPECT_EQ(model.blocks[i].center, block.center);
    EXPECT_FLOAT_EQ(model.blocks[i].weights.Dot(3, block.center),
                    block.weights.Dot(3, block.center));
  }
}

TEST_F(ModelFolder, TheDigestFollowsEachFile) {
  const std::string first = Digest();
  Edit("rules.yaml", "dog", "Dog");
  EXPECT_NE(Digest(), first);
  ASSERT_OK(SaveModel(RandomModel(2), folder_));
  EXPECT_NE(Digest(), first);
  ASSERT_OK(SaveModel(RandomModel(), folder_));
  EXPECT_EQ(Digest(), first);
  Edit("manifest.json", "hound", "pooch");
  EXPECT_NE(Digest(), first);
}

TEST_F(ModelFolder, NamesAMissingOrTruncatedFile) {
  for (const std::string file : {"manifest.json", "weights.safetensors", "rules.yaml"}) {
    ASSERT_OK_AND_ASSIGN(const std::string bytes, ReadFile(folder_ / file));
    fs::remove(folder_ / file);
    EXPECT_THAT(LoadModel(folder_), FailsWith(absl::StatusCode::kNotFound, file));
    for (const size_t size : {size_t{0}, bytes.size() / 2, bytes.size() - 3}) {
      if (file == "rules.yaml") break;  // Its text is the reasoner's to judge.
      ASSERT_OK(WriteFile(folder_ / file, bytes.substr(0, size)));
      EXPECT_THAT(LoadModel(folder_), IsInvalid(file)) << size;
    }
    ASSERT_OK(WriteFile(folder_ / file, bytes));
  }
}

TEST_F(ModelFolder, BlamesANewerFormatOnItsVersionAndNotOnItsFields) {
  Edit("manifest.json", R"("format_version": 1)", R"("novelty": 1, "format_version": 1)");
  EXPECT_THAT(LoadModel(folder_), IsInvalid("novelty"));
  Edit("manifest.json", R"("format_version": 1)", R"("format_version": 2)");
  EXPECT_THAT(LoadModel(folder_), IsInvalid("format version is 2"));
}

TEST_F(ModelFolder, RefusesAManifestThatDoesNotFitTheWeights) {
  Edit("manifest.json", R"("labels": [)", R"("labels": [{"name": "cat"},)");
  EXPECT_THAT(LoadModel(folder_), IsInvalid("tensor bias is F32 [4], not F32 [5]"));
}

TEST_F(ModelFolder, SavingNeverDestroysOtherFiles) {
  const std::string digest = Digest();
  EXPECT_THAT(SaveModel(Model(), folder_), IsInvalid("no labels"));
  ASSERT_OK(WriteFile(folder_ / "notes.txt", "mine"));
  EXPECT_THAT(SaveModel(RandomModel(2), folder_), IsInvalid("notes.txt"));
  EXPECT_THAT(SaveModel(RandomModel(2), folder_ / "notes.txt"), IsInvalid("notes.txt"));
  EXPECT_THAT(SaveModel(RandomModel(2), root_.path()), IsInvalid("would be lost"));
  EXPECT_EQ(ReadFile(folder_ / "notes.txt").value(), "mine");
  EXPECT_EQ(Digest(), digest);

  ASSERT_OK(MakeFolder(root_ / "other"));
  ASSERT_OK(WriteFile(root_ / "other/rules.yaml", "mine"));
  EXPECT_THAT(SaveModel(RandomModel(), root_ / "other"), IsInvalid("rules.yaml"));
}

v1::ModelRef Ref(std::string_view name, std::string_view digest = "") {
  v1::ModelRef ref;
  ref.set_name(name);
  ref.set_digest(digest);
  return ref;
}

class Store : public ModelFolder {
 protected:
  std::string Publish(unsigned seed) {
    CHECK_OK(SaveModel(RandomModel(seed), folder_));
    return Digest();
  }

  std::string InUse() { return store_.Get(Ref("")).value()->digest; }

  static bool ShowsBroken() {
    return absl::StrContains(MetricsText(), R"(tagbank_model_broken{model="default"} 1)");
  }

  // Each sound reading of a folder is checked.
  int readings_ = 0;
  std::function<absl::Status()> on_reading_ = [] { return absl::OkStatus(); };
  ModelStore store_{{root_.path(), {}}, [this](const auto& /*model*/) {
                      ++readings_;
                      return on_reading_();
                    }};
};

ModelStore::Trial Giving(const absl::Status& verdict) {
  return [verdict](const auto& /*name*/, const auto& /*version*/) { return verdict; };
}

TEST_F(Store, ServesANewVersionByDigestBeforeItIsInUse) {
  const std::string first = InUse();
  const std::string second = Publish(2);
  EXPECT_EQ(store_.Get(Ref("", second)).value()->bias, RandomModel(2).bias);
  EXPECT_EQ(InUse(), first);
  store_.Refresh();
  EXPECT_EQ(InUse(), second);
  EXPECT_EQ(store_.Get(Ref("", first)).value()->bias, RandomModel(1).bias);
  Publish(1);
  store_.Refresh();
  EXPECT_EQ(InUse(), first);
}

TEST_F(Store, KeepsAFewVersionsAndFirstThoseThatAreCalled) {
  const std::string called = InUse();
  const std::string idle = Publish(2);
  for (unsigned seed = 3; seed < 10; ++seed) {
    store_.Refresh();
    ASSERT_OK(store_.Get(Ref("", called)));
    Publish(seed);
  }
  EXPECT_THAT(store_.Get(Ref("", idle)),
              FailsWith(absl::StatusCode::kAborted, "same model folders"));
}

TEST_F(Store, UnknownDigestsDoNotHaveTheFolderReadAgain) {
  for (int i = 0; i < 10; ++i) {
    EXPECT_THAT(store_.Get(Ref("", absl::StrCat(i))),
                FailsWith(absl::StatusCode::kAborted, "no version"));
  }
  EXPECT_EQ(readings_, 1);
}

TEST_F(Store, ReadsAgainAFolderThatWasSwappedMeanwhile) {
  on_reading_ = [&] {
    if (readings_ == 1) Publish(2);
    return absl::OkStatus();
  };
  EXPECT_EQ(store_.Get(Ref("")).value()->bias, RandomModel(2).bias);
}

TEST_F(Store, ADamagedUpdateLeavesTheLoadedVersionInUse) {
  const std::string first = InUse();
  ASSERT_OK(WriteFile(folder_ / "weights.safetensors", ""));
  EXPECT_THAT(store_.Get(Ref("", "beef")),
              FailsWith(absl::StatusCode::kAborted, "weights.safetensors"));
  fs::remove(folder_ / "weights.safetensors");
  for (int look = 0; look < 5; ++look) store_.Refresh();
  EXPECT_EQ(InUse(), first);
  EXPECT_TRUE(ShowsBroken());
}

TEST_F(Store, VersionsThatFailTheCheckPushNoOtherOut) {
  const std::string first = InUse();
  on_reading_ = [] { return Invalid("unfit"); };
  for (unsigned seed = 2; seed < 10; ++seed) {
    EXPECT_THAT(store_.Get(Ref("", Publish(seed))), FailsWith(absl::StatusCode::kAborted, "unfit"));
    store_.Refresh();
  }
  EXPECT_EQ(InUse(), first);
  EXPECT_TRUE(ShowsBroken());
}

TEST_F(Store, ANewVersionIsSeenTwiceAndTriedBeforeItIsUsed) {
  const auto passing = Giving(absl::OkStatus());
  store_.Refresh(Giving(absl::FailedPreconditionError("no trial at start-up")));
  const std::string first = InUse();
  Publish(2);
  for (int look = 0; look < 3; ++look) store_.Refresh(Giving(absl::UnavailableError("not yet")));
  EXPECT_FALSE(ShowsBroken());
  Publish(3);
  for (int look = 0; look < 3; ++look) store_.Refresh(Giving(absl::FailedPreconditionError("no")));
  EXPECT_TRUE(ShowsBroken());
  EXPECT_THAT(store_.Alternatives("default", *store_.Get(Ref("")).value()), ::testing::SizeIs(1));

  const std::string last = Publish(4);
  store_.Refresh(passing);
  EXPECT_EQ(InUse(), first);
  store_.Refresh(passing);
  EXPECT_EQ(InUse(), last);
  EXPECT_FALSE(ShowsBroken());
}

TEST_F(Store, ARemovedModelGoesButOutlastsAShortAbsence) {
  store_.Refresh();
  const std::string first = InUse();
  for (int time = 0; time < 4; ++time) {
    Publish(1);
    store_.Refresh();
    fs::remove_all(folder_);
    store_.Refresh();
    EXPECT_EQ(InUse(), first);
  }
  store_.Refresh();
  store_.Refresh();
  EXPECT_THAT(store_.Get(Ref("")), FailsWith(absl::StatusCode::kNotFound, "there are none"));
  EXPECT_FALSE(absl::StrContains(MetricsText(), "default"));
  ASSERT_OK(store_.Get(Ref("", first)));  // For a gateway that lags.
  Publish(1);
  EXPECT_EQ(InUse(), first);
}

TEST_F(Store, ServesNamesAndNeverPaths) {
  for (const char* name : {"served/pets", "served/.hidden", "served/\xff"}) {
    ASSERT_OK(SaveModel(RandomModel(2), root_ / name));
  }
  ASSERT_OK(MakeFolder(root_ / "served/lost+found"));
  ModelStore store({root_ / "served", {{"extra", folder_}, {"pets", folder_}}});
  EXPECT_THAT(store.InUse(), ElementsAre(::testing::Key("extra"), ::testing::Key("pets")));
  EXPECT_EQ(store.Get(Ref("extra")).value()->bias, RandomModel().bias);
  EXPECT_EQ(store.Get(Ref("pets")).value()->bias, RandomModel(2).bias);
  for (const std::string& name :
       {folder_.string(), std::string("../default"), std::string(".hidden"), std::string(""),
        std::string(9999, 'x')}) {
    EXPECT_THAT(store.Get(Ref(name)),
                FailsWith(absl::StatusCode::kNotFound, "there are: extra, pets"));
  }
}

TEST(PerModel, KeepsWhatItMadeForAsLongAsEachVersionLives) {
  struct Derived {
    static absl::StatusOr<Derived> For(const std::shared_ptr<const Model>& /*model*/) {
      return Derived();
    }
  };
  PerModel<Derived> derived;
  std::vector<std::shared_ptr<const Model>> models;
  std::vector<std::weak_ptr<const Derived>> made;
  made.reserve(100);
  for (int i = 0; i < 100; ++i) {
    made.emplace_back(derived.Get(models.emplace_back(std::make_shared<Model>())).value());
  }
  models.pop_back();
  EXPECT_EQ(derived.Get(models.front()).value(), made.front().lock());
  EXPECT_TRUE(made.back().expired());
}

}  // namespace
}  // namespace tagbank
