#include "services/training/text_model.h"

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "common/label_index.h"
#include "common/text_head.h"
#include "services/classifier/scorer.h"
#include "services/reasoner/rule_graph.h"
#include "services/training/vocabulary.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> Names(const Vocabulary& vocabulary) {
  std::vector<std::string> names;
  names.reserve(vocabulary.labels.size());
  for (const VocabularyLabel& label : vocabulary.labels) names.push_back(label.name);
  return names;
}

Vector RandomUnit(std::string_view seed) {
  std::seed_seq seeds(seed.begin(), seed.end());
  std::mt19937 random(seeds);
  std::normal_distribution<float> normal;
  Vector vector(kEmbeddingSize);
  for (float& value : vector) value = normal(random);
  return vector.normalized();
}

absl::StatusOr<Matrix> FakeEmbed(absl::Span<const std::string> texts) {
  Matrix rows(texts.size(), kEmbeddingSize);
  for (int i = 0; i < std::ssize(texts); ++i) rows.row(i) = RandomUnit(texts[i]);
  return rows;
}

absl::StatusOr<Model> Build(std::string_view yaml, const TextEmbedder& embed = FakeEmbed) {
  ASSIGN_OR_RETURN(const Vocabulary vocabulary, ParseVocabulary(yaml));
  return BuildTextModel(vocabulary, embed);
}

TEST(Vocabulary, ReadsSettingsAndResolvesAliasesInRules) {
  ASSERT_OK_AND_ASSIGN(const Vocabulary vocabulary, ParseVocabulary(R"(
exclusive: [[Inside, outdoor]]
labels:
  dog: {aliases: [dogs, hound], parents: beast, prompts: a good dog}
  animal: {aliases: beast, fitted: true}
  indoor: {aliases: inside}
  outdoor:
)"));
  EXPECT_THAT(Names(vocabulary), ElementsAre("dog", "animal", "indoor", "outdoor"));
  EXPECT_THAT(vocabulary.labels[0].aliases, ElementsAre("dogs", "hound"));
  EXPECT_THAT(vocabulary.labels[0].prompts, ElementsAre("a good dog"));
  EXPECT_FALSE(vocabulary.labels[0].fitted);
  EXPECT_TRUE(vocabulary.labels[1].fitted);
  EXPECT_EQ(FormatRules(vocabulary.rules),
            "exclusive:\n  - [indoor, outdoor]\nimplies:\n  - {if: dog, then: animal}\n");
}

TEST(Vocabulary, ReadsAListHoweverItIsTyped) {
  for (const char* text :
       {"dog\nred car\nno", "\uFEFFdog\r\n\r\n red car \r\nno\r\n", "dog\rred car\rno\r",
        "# Mine: all\ndog # a pet\n# more\nred car\nno\n", "dog, red car; no,",
        "[dog, red car, no]", "- dog\n- red car\n- no\n", "labels: [dog, red car, no]",
        "labels:\n  dog: null\n  red car: ~\n  no: {}\n"}) {
    SCOPED_TRACE(text);
    ASSERT_OK_AND_ASSIGN(const Vocabulary vocabulary, ParseVocabulary(text));
    EXPECT_THAT(Names(vocabulary), ElementsAre("dog", "red car", "no"));
  }
}

TEST(Vocabulary, RefusesFaultsWithTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "no labels"},
      {"# nothing\n", "no labels"},
      {"labels:\n", "no labels"},
      {"labels: dog", "line 1: expected a list"},
      {"lables: [dog]", "line 1: unknown key \"lables\""},
      {"labels:\n  dog:\n    alias: dogs", "line 3: unknown key \"alias\""},
      {"labels:\n  dog: animal", "line 2: expected"},
      {"labels:\n  dog: {fitted: maybe}", "line 2: \"fitted\" is true or false"},
      {"labels:\n  dog: {parents: animal}", "line 2: \"animal\" is not one of the labels"},
      {"labels: [day]\nexclusive:\n  - [day, night]", "line 3: \"night\" is not one"},
      {"labels:\n  dog:\n  cat: {aliases: DOG}", "line 3: \"DOG\" is repeated from line 2"},
      {"hot dog\ncat\nHot-Dog", "line 3: \"Hot-Dog\" is repeated from line 1"},
      {"dog\n___", "line 2: a name is"},
      {"dog\x1B[2J", "line 1"},
      {"dog\x07", "line 1: a name is"},
      {std::string(201, 'a'), "line 1: a name is"},
      {"caf\xE9", "not UTF-8"},
      {"- cat\n- \"hot\\_dog\"", "line 2: write a plain space"},
      {R"(labels: {dog: {prompts: "a\Ndog"}})", "line 1: write a plain space"},
      {"labels: [dog", "line 1"},
      {std::string(kMaxYamlBytes + 1, '\n'), "at most 4 MiB"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(ParseVocabulary(text), IsInvalid(message)) << text.substr(0, 80);
  }
}

TEST(Vocabulary, HasALimitOnLabels) {
  std::string text;
  for (int i = 0; i < kMaxVocabularyLabels; ++i) absl::StrAppend(&text, "label ", i, "\n");
  ASSERT_OK(ParseVocabulary(text));
  EXPECT_THAT(ParseVocabulary(text + "one more"),
              IsInvalid("line 10001: a vocabulary has at most"));
}

TEST(DefaultModel, HasEverydayLabelsAndConsistentRules) {
  ASSERT_OK_AND_ASSIGN(const Model model, Build(DefaultVocabulary()));
  ASSERT_OK_AND_ASSIGN(const LabelIndex labels, LabelIndex::Of(model.manifest));
  EXPECT_GE(labels.size(), 500);
  for (const char* name : {"people", "hair drier", "tv", "desert", "sunset", "screenshot"}) {
    ASSERT_OK(labels.Require(name));
  }
  ASSERT_OK_AND_ASSIGN(const Rules rules, ParseRules(model.rules));
  ASSERT_OK_AND_ASSIGN(const RuleGraph graph, RuleGraph::Compile(rules, labels));
  const int animal = *labels.Require("animal");
  EXPECT_THAT(graph.implied(*labels.Require("puppy")), testing::Contains(animal));
  EXPECT_THAT(graph.implied(*labels.Require("teddy bear")),
              testing::Not(testing::Contains(animal)));
}

TEST(TextModel, EmbedsAllPromptsInOneCall) {
  std::vector<std::vector<std::string>> calls;
  const auto record = [&](absl::Span<const std::string> texts) {
    calls.emplace_back(texts.begin(), texts.end());
    return FakeEmbed(texts);
  };
  ASSERT_OK(Build("labels:\n  dog:\n  cat: {prompts: a tabby}", record));
  EXPECT_THAT(calls, ElementsAre(ElementsAre("dog", "a photo of a dog", "a tabby")));
}

// The formula of common/text_head.h, from the file's tensors and without centering.
TEST(TextModel, ScoresByTheFormula) {
  ASSERT_OK_AND_ASSIGN(const Model model, Build("labels:\n  dog: {prompts: [a, b]}\n"
                                                "  sky: {prompts: [c, d], fitted: true}"));
  ASSERT_OK_AND_ASSIGN(const Safetensors file, Safetensors::Parse(CalibrationFile()));
  const auto tensor = [&](const char* name) -> Vector {
    return AsVector(file.Get<float>(name, {Safetensors::kAny}).value().values);
  };
  ASSERT_OK_AND_ASSIGN(const Tensor<float> whitening,
                       file.Get<float>("whitening", {Safetensors::kAny, kEmbeddingSize}));
  const int scales = model.manifest.features(1).windows_size();
  const Vector embedding = RandomUnit("photo");
  const Vector bank = RandomUnit("bank").head(2 * scales);
  ASSERT_OK_AND_ASSIGN(const std::vector<float> scores, Score(model, {embedding, bank}));

  for (const int label : {0, 1}) {
    const Vector text =
        label == 0 ? RandomUnit("a") + RandomUnit("b") : RandomUnit("c") + RandomUnit("d");
    const Vector centered = text.normalized() - tensor("text_mean");
    Vector detector = centered;
    for (int64_t row = 0; row < whitening.shape[0]; ++row) {
      const auto direction =
          AsVector(whitening.values.subspan(row * kEmbeddingSize, kEmbeddingSize));
      detector -= direction * direction.dot(centered);
    }
    detector.normalize();
    EXPECT_LT((model.blocks[1].filters.row(label).transpose() - detector).norm(), 1e-5);

    const Vector best = bank.segment(Eigen::Index{label} * scales, scales);
    float logit = (tensor("slopes")[0] * detector.dot(embedding)) +
                  tensor("slopes").tail(scales).dot(best) + tensor("prior").dot(detector) +
                  tensor("bias")[0];
    if (label == 1) {
      Vector features(kEmbeddingSize + scales + 1);
      features << embedding, best, 1;
      logit += tensor("correction.sky").dot(features);
    }
    EXPECT_NEAR(std::log(scores[label] / (1 - scores[label])), logit, 1e-3);
    for (int scale = 0; scale < scales; ++scale) {
      EXPECT_THAT(BankValueAt(model.blocks[1].columns[(label * scales) + scale], scales),
                  testing::FieldsAre(label, scale, 0));
    }
  }
}

TEST(TextModel, ALabelDoesNotDependOnTheOthers) {
  ASSERT_OK_AND_ASSIGN(const Model alone, Build("dog"));
  ASSERT_OK_AND_ASSIGN(const Model together, Build("cat, wolf, dog"));
  EXPECT_FLOAT_EQ(alone.bias[0], together.bias[2]);
  EXPECT_TRUE(alone.blocks[1].filters.row(0).isApprox(together.blocks[1].filters.row(2)));
}

TEST(TextModel, RefusesWhatItCannotBuild) {
  const auto returning = [](const absl::StatusOr<Matrix>& result) {
    return [result](absl::Span<const std::string> /*texts*/) { return result; };
  };
  EXPECT_THAT(Build("dog", returning(absl::UnavailableError("no encoder"))),
              FailsWith(absl::StatusCode::kUnavailable, "no encoder"));
  EXPECT_THAT(Build("dog", returning(Matrix(Matrix::Ones(1, kEmbeddingSize)))),
              IsInvalid("1 embeddings for 2 texts"));
  EXPECT_THAT(Build("dog", returning(Matrix(Matrix::Ones(2, 512)))), IsInvalid("768 finite"));
  const Matrix nan = Matrix::Constant(2, kEmbeddingSize, std::numeric_limits<float>::quiet_NaN());
  EXPECT_THAT(Build("dog", returning(nan)), IsInvalid("768 finite"));
  EXPECT_THAT(Build("labels: {yeti: {fitted: true}}"), IsInvalid("fitted for \"yeti\""));
  EXPECT_THAT(TextCalibration::Parse(Safetensors().Serialize()), IsInvalid("whitening"));
}

}  // namespace
}  // namespace tagbank
