#include "common/rules.h"

#include <random>

#include "absl/strings/str_replace.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;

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
  EXPECT_THAT(rules.exclusive, ElementsAre(FieldsAre(ElementsAre("day", "night"), 7)));
  EXPECT_THAT(rules.implies,
              ElementsAre(FieldsAre("dog", "animal", 3), FieldsAre("dog", "pet", 3),
                          FieldsAre("cat", "animal", 4), FieldsAre("cat", "pet", 4)));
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

TEST(Rules, LabelsAreAlwaysText) {
  ASSERT_OK_AND_ASSIGN(const Rules rules,
                       ParseRules("\xEF\xBB\xBF# caf\u00e9\r\nimplies:\r\n- if: null # c\r\n"
                                  "  then: NULL\r\nexclusive: [[no, Null, 2024, 007, 1e3]]"));
  EXPECT_THAT(rules.exclusive[0].labels, ElementsAre("no", "Null", "2024", "007", "1e3"));
  EXPECT_THAT(rules.implies, ElementsAre(FieldsAre("null", "NULL", 3)));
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
    ASSERT_THAT(rules.exclusive, ElementsAre(FieldsAre(ElementsAre(label, label), 2)));
    ASSERT_THAT(rules.implies, ElementsAre(FieldsAre(label, label, 4)));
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
      {"- [day, night]", R"(line 1: expected "exclusive:" or "implies:", but found a list)"},
      {"[a]: b", "line 1: a key must be text"},
      {"implies: []\n---\nexclusive: []", "line 3: a second document"},
      {"exclusive: &a [*a]", "line 1: an alias stands inside its own anchor"},
      {",", "stray comma"},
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
