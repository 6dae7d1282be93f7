#include "common/rules.h"

#include <random>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::_;
using ::testing::ElementsAre;
using ::testing::Eq;
using ::testing::FieldsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Optional;

constexpr std::string_view kClean =
    "exclusive:\n  - [indoor, outdoor]\nimplies:\n  - {if: dog, then: animal}\n";

TEST(Rules, KeepTheirLines) {
  ASSERT_OK_AND_ASSIGN(const Rules rules, ParseRules(R"(# Pets
implies:
  - {if: dog, then: &kinds [animal, pet]}
  - if: cat
    then: *kinds
exclusive:
  - - day
    - night
)"));
  EXPECT_THAT(rules.exclusive,
              ElementsAre(FieldsAre(ElementsAre("day", "night"), 7, Eq(std::nullopt))));
  EXPECT_THAT(rules.implies, ElementsAre(FieldsAre("dog", "animal", 3, Eq(std::nullopt)),
                                         FieldsAre("dog", "pet", 3, Eq(std::nullopt)),
                                         FieldsAre("cat", "animal", 4, Eq(std::nullopt)),
                                         FieldsAre("cat", "pet", 4, Eq(std::nullopt))));
}

TEST(Rules, MayBeAbsent) {
  for (const char* text : {"", "\n# none\n", "---\n", "{}", "exclusive:\nimplies: []\n"}) {
    ASSERT_OK_AND_ASSIGN(const Rules rules, ParseRules(text));
    EXPECT_EQ(FormatRules(rules), "") << text;
  }
}

TEST(Rules, ReadTheSameHoweverTheyWereSaved) {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : kClean) utf16 += {letter, '\0'};
  for (const std::string& text : {
           std::string(kClean),
           absl::StrCat("\xEF\xBB\xBF", absl::StrReplaceAll(kClean, {{"\n", "\r\n\r\n"}})),
           absl::StrCat("---\n", kClean, "---\n"),
           utf16,
           std::string(R"({"implies": [{"then": "animal", "if": "dog"}],
                           "exclusive": [["indoor", "outdoor"]]})"),
       }) {
    ASSERT_OK_AND_ASSIGN(const Rules rules, ParseRules(text));
    EXPECT_EQ(FormatRules(rules), kClean);
  }
}

TEST(Rules, EitherNumberMakesARuleSoft) {
  ASSERT_OK_AND_ASSIGN(const Rules rules, ParseRules(R"(implies:
- {if: a, then: b, confidence: 0.5, support: 62, weight: 2}
- {if: a, then: b, confidence: 75 %}
- {if: a, then: b, confidence: 1}
- {if: a, then: b, weight: 0.693147}
- {if: a, then: b, support: 62}
exclusive:
- {labels: [a, b]}
)"));
  const auto soft = [](float confidence, int support, float weight) {
    return Optional(FieldsAre(FloatNear(confidence, 1e-5), support, FloatNear(weight, 1e-5)));
  };
  EXPECT_THAT(rules.implies[0].soft, soft(0.5, 62, 2));
  EXPECT_THAT(rules.implies[1].soft, soft(0.75, 0, 1.386294));
  EXPECT_THAT(rules.implies[2].soft, soft(1, 0, Softness::kMaxWeight));
  EXPECT_THAT(rules.implies[3].soft, soft(0.5, 0, 0.693147));
  EXPECT_FALSE(rules.implies[4].soft);
  EXPECT_FALSE(rules.exclusive[0].soft);
}

TEST(Rules, AreWrittenHardFirstWithShortNumbers) {
  const Softness soft{.confidence = 5.0F / 6, .support = 1234567, .weight = 1.2F};
  const std::string text =
      FormatRules({.exclusive = {{{"indoor", "sky"}, 0, soft}, {{"day", "night"}}},
                   .implies = {{"sea", "sky", 0, soft}, {"dog", "animal"}},
                   .refits = {{"sea", 0.9F, -0.4F}},
                   .mode = ReasoningMode::kPaper2011});
  std::vector<std::string> lines = absl::StrSplit(text, '\n', absl::SkipEmpty());
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  EXPECT_THAT(
      lines,
      ElementsAre("mode: paper-2011", "exclusive:", "  - [day, night]",
                  "  - {labels: [indoor, sky], confidence: 0.8333, support: 1234567, weight: 1.2}",
                  "implies:", "  - {if: dog, then: animal}",
                  "  - {if: sea, then: sky, confidence: 0.8333, support: 1234567, weight: 1.2}",
                  "refit:", "  - {label: sea, scale: 0.9, bias: -0.4}"));
  ASSERT_OK_AND_ASSIGN(const Rules read, ParseRules(text));
  EXPECT_EQ(FormatRules(read), text);
}

TEST(Rules, AddedOnesKeepTheirLinesAndReplaceNumbers) {
  ASSERT_OK_AND_ASSIGN(const Rules base, ParseRules(R"(mode: None
exclusive: [{labels: [a, c], weight: 1}]
implies: [{if: a, then: b}, {if: b, then: a, weight: 1}]
refit: [{label: a, bias: 1}, {label: b, bias: 1}])"));
  ASSERT_OK_AND_ASSIGN(const Rules added, ParseRules(R"(mode: joint
exclusive: [{labels: [c, a], weight: 2}]
implies: [{if: a, then: b, weight: 2}]
refit: [{label: a, scale: 2}])"));
  const Rules merged = MergeRules(base, added);
  EXPECT_THAT(merged.exclusive, ElementsAre(FieldsAre(ElementsAre("c", "a"), 2, Optional(_))));
  EXPECT_THAT(merged.implies, ElementsAre(FieldsAre("a", "b", 0, Eq(std::nullopt)),
                                          FieldsAre("b", "a", 0, Optional(_)),
                                          FieldsAre("a", "b", 3, Optional(_))));
  EXPECT_THAT(merged.refits, ElementsAre(FieldsAre("b", 1, 1, 0), FieldsAre("a", 2, 0, 4)));
  EXPECT_EQ(merged.mode, ReasoningMode::kJoint);
  EXPECT_EQ(MergeRules(base, {}).mode, ReasoningMode::kNone);
}

TEST(Rules, AFilesErrorsNameIt) {
  const ScratchFolder folder;
  ASSERT_OK(WriteFile(folder / "mine.yaml", "\nimplies: dog"));
  EXPECT_THAT(ReadRulesFile(folder / "mine.yaml"), IsInvalid("mine.yaml: line 2: "));
  EXPECT_THAT(ReadRulesFile(folder / "none.yaml").status().message(), HasSubstr("none.yaml"));
}

TEST(Rules, LabelsAreAlwaysText) {
  ASSERT_OK_AND_ASSIGN(const Rules rules,
                       ParseRules("\xEF\xBB\xBF# caf\u00e9\r\nimplies:\r\n- if: null # c\r\n"
                                  "  then: NULL\r\nexclusive: [[no, Null, 2024, 007, 1e3]]"));
  EXPECT_THAT(rules.exclusive[0].labels, ElementsAre("no", "Null", "2024", "007", "1e3"));
  EXPECT_THAT(rules.implies, ElementsAre(FieldsAre("null", "NULL", 3, Eq(std::nullopt))));
}

TEST(Rules, AnyLabelSurvivesARoundTrip) {
  const std::vector<std::string> pieces = {
      "null", "no", "7", "~", " ", ",", ":", "#", "-",  "?",  "[",  "}",  "&",     "*",
      "!",    "|",  ">", "%", "@", "`", "a", "'", "\"", "\\", "\n", "\t", "\u72ac"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string label;
    for (int i = 0; i <= trial % 4; ++i) label += pieces[random() % pieces.size()];
    const std::string text = FormatRules({{{{label, label}}}, {{label, label}}});
    SCOPED_TRACE(text);
    ASSERT_OK_AND_ASSIGN(const Rules rules, ParseRules(text));
    ASSERT_THAT(rules.exclusive,
                ElementsAre(FieldsAre(ElementsAre(label, label), 2, Eq(std::nullopt))));
    ASSERT_THAT(rules.implies, ElementsAre(FieldsAre(label, label, 4, Eq(std::nullopt))));
  }
}

TEST(Rules, MistakesAreRefusedWithTheLine) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"\nexclusives: []", R"(line 2: unknown key "exclusives"; expected "exclusive:" or)"},
      {"implies: []\n\nimplies: []", R"(line 3: "implies" is repeated from line 1)"},
      {"implies:\n- {if: a, then: b, then: c}", R"(line 2: "then" is repeated)"},
      {"implies:\n- {if: a, than: b}", R"(line 2: unknown key "than")"},
      {"implies:\n- {if: a}", "line 2: a rule needs both"},
      {"implies:\n- if:\n\n  then: b",
       R"(line 2: expected one label after "if", but found nothing)"},
      {"implies:\n- {if: [a, b], then: c}", "line 2: expected one label"},
      {"implies:\n- {if: a, then: []}", R"(line 2: "then" names no label)"},
      {"implies:\n- dog -> animal", R"(line 2: expected "if:" or "then:")"},
      {"implies:\n  dog: animal", "line 2: expected a list of rules"},
      {"exclusive: [day, night]", "line 1: an exclusive group is a list"},
      {"exclusive:\n- [day; night]", "line 2: an exclusive group is a list of two"},
      {"exclusive:\n- [day, [night]]", "line 2: expected a label, but found a list"},
      {"exclusive:\n- [day, '']", "line 2: expected a label, but found nothing"},
      {"exclusive:\n- [day, night", "line 2: "},
      {"- [day, night]", R"(or "mode:", but found a list)"},
      {"[a]: b", "line 1: a key must be text"},
      {"implies: []\n---\nexclusive: []", "line 3: a second document"},
      {"exclusive: &a [*a]", "line 1: an alias stands inside its own anchor"},
      {",", "stray comma"},
      {"implies:\n- {if: a, then: b, weight: 1,5}", R"(line 2: "5" follows a comma)"},
      {"implies:\n- if: a\n  then: b\n  confidence: 0,8",
       "line 4: the confidence is \"0,8\"; write"},
      {"implies:\n- {if: a, then: b, confidence: 83}", "or a percentage such as 83%"},
      {"implies:\n- {if: a, then: b, confidence: 0}", "line 2: the confidence is"},
      {"implies:\n- {if: a, then: b, confidence: }", "line 2: expected a number"},
      {"implies:\n- {if: a, then: b, weight: -1}", "a number from 0 to 30"},
      {"implies:\n- {if: a, then: b, weight: nan}", "a number from 0 to 30"},
      {"implies:\n- {if: a, then: b, weight: 5%}", "a number from 0 to 30"},
      {"implies:\n- {if: a, then: b, weight: 1, support: 1.5}", "a count of pictures"},
      {"exclusive:\n- {weight: 1}", "line 2: an exclusive group is a list"},
      {"exclusive:\n- {labels: [a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q], weight: 1}", "at most 16"},
      {"refit:\n- {scale: 1}", R"(line 2: a refit needs a "label")"},
      {"refit:\n- {label: a, bias: inf}", "line 2: the bias is"},
      {"\nmode: best", R"(line 2: unknown mode "best"; expected one of joint, none)"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(ParseRules(text), IsInvalid(message)) << text;
}

TEST(Rules, SizeDepthAndExpansionAreLimited) {
  EXPECT_THAT(ParseRules(std::string(kMaxYamlBytes + 1, '\n')), IsInvalid("limit is 4 MiB"));
  EXPECT_THAT(ParseRules(std::string(10'000, '[')), IsInvalid("nested too deeply"));
  std::string doubling = "- &a0 [x, x]\n";
  std::string conclusions;
  for (int i = 0; i < 60; ++i) {
    absl::StrAppend(&doubling, "- &a", i + 1, " [*a", i, ", *a", i, "]\n");
    conclusions += "b, ";
  }
  EXPECT_THAT(ParseRules(doubling), IsInvalid("aliases expand"));
  EXPECT_THAT(ParseRules(absl::StrCat("implies:\n- if: ", std::string(100'000, 'a'), "\n  then: [",
                                      conclusions, "]")),
              IsInvalid("limit of 4 MiB"));
}

TEST(Yaml, AMissingValueIsNotTheNextKey) {
  ASSERT_OK_AND_ASSIGN(const YamlNode root, ParseYaml("dog:\nnull:\nnullable:\n"));
  ASSERT_EQ(root.keys.size(), 3);
  EXPECT_EQ(root.keys[1].text, "null");
  for (const YamlNode& value : root.items) EXPECT_EQ(value.kind, YamlNode::Kind::kEmpty);
}

}  // namespace
}  // namespace tagbank
