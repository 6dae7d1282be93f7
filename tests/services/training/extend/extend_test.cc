#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "common/rules.h"
#include "services/classifier/scorer.h"
#include "services/training/extend/few_shot.h"
#include "services/training/extend/few_shot_head.h"
#include "services/training/extend/merge.h"
#include "services/training/extend/shortlist.h"
#include "tests/support/models.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct Notes : Reporter {
  void Note(std::string_view message) override { all.emplace_back(message); }
  std::vector<std::string> all;
};

Vector RandomDirection(std::mt19937& random) {
  return AsVector(RandomValues(kEmbeddingSize, random)).normalized();
}

// RandomModel's scores would all be 0 or 1 on values of the usual size.
Model MildModel(unsigned seed) {
  Model model = RandomModel(seed);
  for (FeatureBlock& block : model.blocks) {
    for (float& center : block.center) center /= 20;
  }
  return model;
}

// Other labels, columns, centers and windows; one detector is base's, and one only shares its name.
Model OtherModel(const Model& base, unsigned seed) {
  Model model = MildModel(seed);
  for (v1::LabelSpec& label : *model.manifest.mutable_labels()) {
    label.set_name(absl::StrCat(label.name(), seed));
    label.clear_aliases();
  }
  model.rules = absl::StrCat("implies: [{if: dog", seed, ", then: animal", seed, "}]");
  model.manifest.mutable_features(1)->set_windows(0, 3);
  model.manifest.mutable_features(1)->set_windows(1, 2);
  model.blocks[1].filters.row(1) = base.blocks[1].filters.row(1);
  std::iota(model.blocks[0].columns.begin(), model.blocks[0].columns.end(), 100);
  return model;
}

// What a model reads of a picture. A bank's value depends only on the detector, window and cell.
std::vector<std::vector<float>> Read(const Model& model, const Vector& embedding) {
  std::vector<std::vector<float>> vectors;
  for (int i = 0; i < model.manifest.features_size(); ++i) {
    const v1::FeatureSpec& spec = model.manifest.features(i);
    std::vector<float>& values = vectors.emplace_back();
    for (const int column : model.blocks[i].columns) {
      if (spec.name() == kEmbedding) {
        values.push_back(embedding[column]);
        continue;
      }
      const auto [object, scale, cell] = BankValueAt(column, spec.windows_size());
      const auto place = static_cast<int>(spec.windows(scale) * kPyramidCells) + cell;
      values.push_back(model.blocks[i].filters(object, place) * embedding[place]);
    }
  }
  return vectors;
}

std::map<std::string, float> Scores(const Model& model, const Vector& embedding) {
  const std::vector<std::vector<float>> vectors = Read(model, embedding);
  const std::vector<float> scores = Score(model, {vectors.begin(), vectors.end()}).value();
  std::map<std::string, float> named;
  for (int label = 0; label < std::ssize(scores); ++label) {
    named[model.manifest.labels(label).name()] = scores[label];
  }
  return named;
}

TEST(MergeModels, KeepsEveryScoreThroughRepeatedMerges) {
  for (unsigned seed = 1; seed < 20; seed += 4) {
    std::vector<Model> parts = {MildModel(seed)};
    parts.push_back(OtherModel(parts[0], seed + 1));
    parts.push_back(OtherModel(parts[1], seed + 2));
    // Each side in turn lacks a feature.
    parts[2].manifest.mutable_features()->DeleteSubrange(0, 1);
    parts[2].blocks.erase(parts[2].blocks.begin());
    if (seed > 10) std::ranges::reverse(parts);
    Notes notes;
    ASSERT_OK_AND_ASSIGN(const Model two, MergeModels(parts[0], parts[1], notes));
    ASSERT_OK_AND_ASSIGN(const Model three, MergeModels(two, parts[2], notes));
    EXPECT_THAT(notes.all, IsEmpty());
    EXPECT_EQ(three.blocks[0].filters.rows() + three.blocks[1].filters.rows(), 4);

    std::mt19937 random(seed);
    const Vector picture = RandomDirection(random);
    const std::map<std::string, float> merged = Scores(three, picture);
    for (const Model& part : parts) {
      for (const auto& [name, score] : Scores(part, picture)) {
        EXPECT_NEAR(merged.at(name), score, 1e-5) << name;
      }
    }
  }
}

TEST(MergeModels, KeepsNamesThresholdsAndRules) {
  Model base = MildModel(1);
  base.manifest.set_source_digest("abc");
  base.rules += "# Mine.\n";
  Model added = OtherModel(base, 2);
  added.manifest.mutable_labels(0)->add_aliases("Hound");
  added.manifest.mutable_labels(0)->add_aliases("rex");
  Notes notes;
  ASSERT_OK_AND_ASSIGN(Model merged, MergeModels(base, added, notes));
  EXPECT_THAT(merged.manifest.source_digest(), IsEmpty());
  EXPECT_THAT(merged.manifest.labels(0).aliases(), ElementsAre("hound"));
  EXPECT_THAT(merged.manifest.labels(4).aliases(), ElementsAre("rex"));
  EXPECT_THAT(notes.all, ElementsAre(HasSubstr("\"Hound\" still means \"dog\"")));
  EXPECT_EQ(merged.manifest.labels(3).threshold(), 0.3F);
  ASSERT_OK_AND_ASSIGN(const Rules rules, ParseRules(merged.rules));
  EXPECT_EQ(rules.exclusive.size(), 1);
  EXPECT_EQ(rules.implies.size(), 2);

  added.rules.clear();
  EXPECT_EQ(MergeModels(base, added, notes)->rules, base.rules);
}

TEST(MergeModels, KeepsRefitsAndTheMode) {
  Model base = MildModel(1);
  base.rules += "refit: [{label: dog, bias: 1}]\nmode: none\n";
  Model added = OtherModel(base, 2);
  added.rules = "refit: [{label: dog2, bias: 2}]";
  Notes notes;
  ASSERT_OK_AND_ASSIGN(const Model merged, MergeModels(base, added, notes));
  ASSERT_OK_AND_ASSIGN(const Rules rules, ParseRules(merged.rules));
  EXPECT_EQ(rules.refits.size(), 2);
  EXPECT_EQ(rules.mode, ReasoningMode::kNone);
}

TEST(MergeModels, OnlyPicturesReplaceALabel) {
  const Model base = MildModel(1);
  Model added = OtherModel(base, 2);
  added.rules.clear();
  added.manifest.mutable_labels(0)->set_name("HOUND");
  std::mt19937 random(1);
  const Vector picture = RandomDirection(random);
  Notes notes;
  ASSERT_OK_AND_ASSIGN(Model merged, MergeModels(base, added, notes));
  EXPECT_NEAR(Scores(merged, picture).at("dog"), Scores(base, picture).at("dog"), 1e-5);

  added.manifest.mutable_labels(0)->mutable_training()->set_examples(3);
  ASSERT_OK_AND_ASSIGN(merged, MergeModels(base, added, notes));
  EXPECT_EQ(merged.manifest.labels_size(), 7);
  EXPECT_NEAR(Scores(merged, picture).at("dog"), Scores(added, picture).at("HOUND"), 1e-5);
  EXPECT_THAT(notes.all, ElementsAre(HasSubstr("stays as it is"), HasSubstr("has learnt")));

  *added.manifest.mutable_labels(1) = added.manifest.labels(0);
  added.manifest.mutable_labels(1)->set_name("dog");
  EXPECT_THAT(MergeModels(base, added, notes), IsInvalid("given twice"));
}

TEST(MergeModels, RefusesWhatCannotBeJoined) {
  Model base = MildModel(1);
  Model added = OtherModel(base, 2);
  Notes notes;
  added.rules = "implies: [{if: dog2, then: [indoor, outdoor]}]";
  EXPECT_THAT(MergeModels(base, added, notes), IsInvalid("rules of the extended model"));
  added.manifest.mutable_backbone()->set_sha256("another");
  EXPECT_THAT(MergeModels(base, added, notes), IsInvalid("different backbones"));
  base.manifest.set_single_label(true);
  EXPECT_THAT(MergeModels(base, added, notes), IsInvalid("train it again"));
  EXPECT_THAT(FewShotExtractor(base), IsInvalid("exactly one label"));
}

TEST(Correction, MeetsItsOptimalityCondition) {
  std::mt19937 random(3);
  constexpr float kPliancy = 100;
  Matrix pictures(60, kEmbeddingSize);
  std::vector<Verdict> verdicts;
  const Vector shared = RandomDirection(random);
  for (int i = 0; i < pictures.rows(); ++i) {
    pictures.row(i) = 0.4F * shared + 0.3F * RandomDirection(random);
    verdicts.push_back({i, i % 3 == 0, 5 * RandomValues(1, random)[0]});
  }
  verdicts[0].logit = -1000;
  verdicts[3].logit = 1000;
  const Vector change = Correction(pictures, verdicts, kPliancy);
  Vector gradient = change / kPliancy;
  for (const auto& [picture, present, logit] : verdicts) {
    const float score = 1 / (1 + std::exp(-logit - pictures.row(picture).dot(change)));
    gradient += (score - (present ? 1.0F : 0.0F)) * pictures.row(picture);
  }
  EXPECT_LT(gradient.norm(), 0.01 * change.norm() / kPliancy);
}

// Pictures vary about as much as real embeddings do, by kind, by individual and by chance.
class FewShot : public ::testing::Test {
 protected:
  Vector Picture(const Vector& subject) {
    return AsVector(FewShotPrior::Default().mean()) + subject + 0.4F * RandomDirection(random_);
  }
  Vector AnyDog() { return Picture(dog_ + 0.4F * RandomDirection(random_)); }
  Vector Anything() { return Picture(0.55F * RandomDirection(random_)); }

  void Show(const Vector& picture, const std::vector<int8_t>& truth) {
    const Eigen::Index row = examples_.truth.rows();
    examples_.truth.conservativeResize(row + 1, std::ssize(truth));
    std::ranges::copy(truth, examples_.truth.row(row).begin());
    std::vector<std::vector<float>> vectors = Read(base_, picture);
    vectors.emplace(vectors.begin(), picture.begin(), picture.end());
    examples_.features.resize(vectors.size());
    for (size_t i = 0; i < vectors.size(); ++i) {
      examples_.features[i].conservativeResize(row + 1, std::ssize(vectors[i]));
      examples_.features[i].row(row) = AsVector(vectors[i]);
    }
  }

  Model Extend(const std::vector<std::string>& labels) {
    examples_.labels = labels;
    return MergeModels(base_, LearnFewShot(examples_, base_, notes_).value(), notes_).value();
  }

  std::mt19937 random_{7};
  Vector dog_ = 0.3F * RandomDirection(random_);
  Vector rex_ = dog_ + 0.4F * RandomDirection(random_);
  Model base_ = MildModel(1);
  Examples examples_;
  Notes notes_;
};

TEST_F(FewShot, FindsOneDogAmongOthersFromThreePictures) {
  for (int i = 0; i < 3; ++i) Show(Picture(rex_), {kPresent});
  const Model model = Extend({"rex"});
  EXPECT_THAT(notes_.all, IsEmpty());
  EXPECT_EQ(model.manifest.labels(4).training().examples(), 3);
  for (int i = 0; i < 10; ++i) {
    EXPECT_GT(Scores(model, Picture(rex_)).at("rex"), 0.9);
    EXPECT_LT(Scores(model, AnyDog()).at("rex"), 0.3);
    EXPECT_LT(Scores(model, Anything()).at("rex"), 0.01);
  }
}

TEST_F(FewShot, CounterExamplesSetALookalikeApart) {
  const Vector brother = 0.8F * rex_ + 0.3F * RandomDirection(random_);
  for (int i = 0; i < 3; ++i) Show(Picture(rex_), {kPresent});
  EXPECT_GT(Scores(Extend({"rex"}), Picture(brother)).at("rex"), 0.5);
  for (int i = 0; i < 3; ++i) Show(Picture(brother), {kAbsent});
  const Model model = Extend({"rex"});
  EXPECT_LT(Scores(model, Picture(brother)).at("rex"), 0.5);
  EXPECT_GT(Scores(model, Picture(rex_)).at("rex"), 0.5);
}

TEST_F(FewShot, NamesLabelsWithTooLittleToLearnFrom) {
  Show(Picture(rex_), {kPresent, kAbsent, kAbsent});
  const Vector frame = Anything();
  for (int i = 0; i < 3; ++i) Show(frame.normalized(), {kAbsent, kAbsent, kPresent});
  EXPECT_EQ(Extend({"rex", "ghost", "burst"}).manifest.labels_size(), 6);
  EXPECT_THAT(notes_.all, ElementsAre(HasSubstr("\"rex\" has only 1"),
                                      HasSubstr("\"ghost\" has no readable example"),
                                      HasSubstr("\"burst\" are nearly one picture")));
  examples_.truth.setConstant(kAbsent);
  EXPECT_THAT(LearnFewShot(examples_, base_, notes_), IsInvalid("no label has"));
}

TEST_F(FewShot, ALabelThatAgreesWithItsPicturesStaysAsItWas) {
  base_.bias[0] = 15;
  Show(Picture(rex_), {kPresent, kAbsent});
  Show(Picture(rex_), {kAbsent, kPresent});  // Filed under "rex" alone, but a dog.
  Model model = Extend({"hound", "rex"});
  // Scores near 1 would hide a change.
  base_.bias[0] -= 15;
  model.bias[0] -= 15;
  const Vector picture = Picture(rex_);
  for (const auto& [name, score] : Scores(base_, picture)) {
    EXPECT_NEAR(Scores(model, picture).at(name), score, 1e-3) << name;
  }
}

TEST_F(FewShot, CounterExamplesAloneCorrectAKnownLabel) {
  base_.bias[0] = 3;
  const Vector toy = 0.5F * RandomDirection(random_);
  for (int i = 0; i < 3; ++i) Show(Picture(toy), {kPresent});
  const Model model = Extend({"Not_hound"});
  EXPECT_EQ(model.manifest.labels_size(), 4);
  const Vector another = Picture(toy);
  EXPECT_LT(Scores(model, another).at("dog"), Scores(base_, another).at("dog") / 2);
  const Vector typical = AsVector(FewShotPrior::Default().mean());
  EXPECT_NEAR(Scores(model, typical).at("dog"), Scores(base_, typical).at("dog"), 1e-4);
}

std::vector<std::string> Paths(const Shortlist& shortlist) {
  std::vector<std::string> paths;
  for (const Suggestion& pick : shortlist.Pick()) paths.push_back(pick.path);
  return paths;
}

TEST(Shortlist, PrefersScoresNearTheThreshold) {
  std::mt19937 random(1);
  ASSERT_OK_AND_ASSIGN(auto list, Shortlist::For(RandomModel().manifest, {"Outdoor"}, 3));
  for (int i = 0; i < 500; ++i) {
    list.Offer("sure", RandomDirection(random), {0.5, 0.5, 0.5, static_cast<float>(i % 2)});
    if (i == 10) list.Offer("third", RandomDirection(random), {0, 0, 0, 0.9});
    if (i == 200) list.Offer("first", RandomDirection(random), {0, 0, 0, 0.3});
    if (i == 400) list.Offer("second", RandomDirection(random), {0, 0, 0, 0.65});
  }
  EXPECT_THAT(Paths(list), ElementsAre("first", "second", "third"));
}

TEST(Shortlist, TakesOneFrameOfALongBurst) {
  std::mt19937 random(1);
  ASSERT_OK_AND_ASSIGN(auto list, Shortlist::For(RandomModel().manifest, {}, 5));
  const Vector scene = RandomDirection(random);
  list.Offer("other", RandomDirection(random), {0.01, 0, 0, 0});
  for (int i = 0; i < 200; ++i) {
    const float score = 0.3F + (static_cast<float>(i) / 500);
    list.Offer("burst", (scene + 0.1F * RandomDirection(random)).normalized(), {score, 0.5, 0, 0});
  }
  EXPECT_THAT(Paths(list), ElementsAre("burst", "other"));
}

TEST(Shortlist, SpreadsOverTheLearntLabels) {
  std::mt19937 random(1);
  v1::Manifest manifest = RandomModel().manifest;
  for (const int label : {0, 2}) manifest.mutable_labels(label)->mutable_training();
  ASSERT_OK_AND_ASSIGN(auto list, Shortlist::For(manifest, {}, 6));
  for (int i = 0; i < 50; ++i) list.Offer("", RandomDirection(random), {0.5, 0.5, 0.6, 0.3});
  std::multiset<int> labels;
  for (const Suggestion& pick : list.Pick()) labels.insert(pick.label);
  EXPECT_THAT(labels, ElementsAre(0, 0, 0, 2, 2, 2));
}

TEST(Shortlist, RefusesBadSettings) {
  const v1::Manifest manifest = RandomModel().manifest;
  EXPECT_THAT(Shortlist::For(manifest, {"dgo"}, 5), IsInvalid("did you mean \"dog\""));
  EXPECT_THAT(Shortlist::For(manifest, {}, 0), IsInvalid("outside 1 to"));
  EXPECT_THAT(Shortlist::For(manifest, {}, kMaxSuggestions + 1), IsInvalid("outside 1 to"));
}

}  // namespace
}  // namespace tagbank
