#include "common/yaml.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace tagbank {
namespace {

using Kind = YamlNode::Kind;

constexpr size_t kMaxAliasBytes = 16 << 20;

size_t BytesOf(const YamlNode& node) {
  size_t bytes = sizeof(node) + node.text.size();
  for (const YamlNode& key : node.keys) bytes += BytesOf(key);
  for (const YamlNode& item : node.items) bytes += BytesOf(item);
  return bytes;
}

// Builds the tree from the parser's events, because YAML::Node forgets the word `null`, accepts
// repeated keys, and lets an alias contain itself. Throws as the parser does.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string_view source) : source_(source) {}

  YamlNode TakeRoot() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // A missing value has the position of whatever follows it, which may be the next key.
    const std::string_view rest = source_.substr(std::min<size_t>(mark.pos, source_.size()));
    const std::string_view word = absl::StripTrailingAsciiWhitespace(
        rest.substr(0, rest.find_first_of(ExpectsKey() ? ":,]}#\n" : ",]}#\n")));
    if (absl::EqualsIgnoreCase(word, "null")) {
      OnScalar(mark, "", anchor, std::string(word));
      return;
    }
    YamlNode node = NodeAt(mark, Kind::kEmpty);
    if (!open_.empty() && !ExpectsKey() && open_.back().node.kind == Kind::kMap) {
      node.line = open_.back().node.keys.back().line;
    }
    Add(std::move(node), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode node = NodeAt(mark, Kind::kText);
    node.text = value;
    Add(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Fail(mark.line + 1, "an alias stands inside its own anchor");
    YamlNode node = Copy(found->second);
    node.line = mark.line + 1;
    Add(std::move(node), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({NodeAt(mark, Kind::kList), anchor, {}});
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({NodeAt(mark, Kind::kMap), anchor, {}});
  }
  void OnMapEnd() override { Close(); }

 private:
  struct Collection {
    YamlNode node;
    YAML::anchor_t anchor;
    absl::flat_hash_map<std::string, int> key_lines;
  };

  static YamlNode NodeAt(const YAML::Mark& mark, Kind kind) {
    YamlNode node;
    node.kind = kind;
    node.line = std::max(mark.line, 0) + 1;
    return node;
  }

  [[noreturn]] static void Fail(int line, const std::string& message) {
    YAML::Mark mark;
    mark.line = line - 1;
    throw YAML::Exception(mark, message);
  }

  bool ExpectsKey() const {
    if (open_.empty()) return false;
    const YamlNode& parent = open_.back().node;
    return parent.kind == Kind::kMap && parent.keys.size() == parent.items.size();
  }

  YamlNode Copy(const YamlNode& node) {
    copied_bytes_ += BytesOf(node);
    if (copied_bytes_ > kMaxAliasBytes) {
      Fail(node.line, absl::StrCat("aliases expand to over ", kMaxAliasBytes >> 20, " MiB"));
    }
    return node;
  }

  void Close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    Add(std::move(done.node), done.anchor);
  }

  void Add(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = Copy(node);
    if (open_.empty()) {
      if (node.kind == Kind::kEmpty) return;
      if (root_.kind != Kind::kEmpty) Fail(node.line, "a second document; expected one");
      root_ = std::move(node);
    } else if (ExpectsKey()) {
      if (node.kind != Kind::kText) Fail(node.line, "a key must be text");
      const auto [first, is_new] = open_.back().key_lines.try_emplace(node.text, node.line);
      if (!is_new) {
        Fail(node.line, absl::StrCat("\"", node.text, "\" is repeated from line ", first->second));
      }
      open_.back().node.keys.push_back(std::move(node));
    } else {
      open_.back().node.items.push_back(std::move(node));
    }
  }

  std::string_view source_;
  YamlNode root_;
  std::vector<Collection> open_;
  absl::flat_hash_map<YAML::anchor_t, YamlNode> anchors_;
  size_t copied_bytes_ = 0;
};

std::string Describe(const YamlNode& node) {
  if (node.kind == Kind::kList) return "a list";
  if (node.kind == Kind::kMap) return "keys and values";
  if (node.text.empty()) return "nothing";
  return node.text.size() > 60 ? "a long text" : absl::StrCat("\"", node.text, "\"");
}

// The parser's words for these two slips name neither, and often point at another line.
absl::Status ExplainFailure(std::string_view yaml, const YAML::Exception& error) {
  int number = 0;
  for (const std::string_view line : absl::StrSplit(yaml, '\n')) {
    if (++number > error.mark.line + 2) break;
    if (line.starts_with("```")) return InvalidAt(number, "remove the Markdown fence, ```");
    const std::string_view content = absl::StripLeadingAsciiWhitespace(line);
    if (!content.empty() && !content.starts_with('#') &&
        line.find('\t') < line.size() - content.size()) {
      return InvalidAt(number, "YAML is indented with spaces, not tabs");
    }
  }
  return InvalidAt(error.mark.line + 1, error.msg);
}

}  // namespace

const YamlNode* YamlNode::Find(std::string_view key) const {
  const auto found = std::ranges::find(keys, key, &YamlNode::text);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

absl::StatusOr<YamlNode> ParseYaml(std::string_view yaml) {
  if (yaml.size() > kMaxYamlBytes) {
    return Invalid("the file has ", yaml.size(), " bytes; the limit is ", kMaxYamlBytes >> 20,
                   " MiB");
  }
  // The parser knows neither a lone carriage return nor a no-break space. It does decode UTF-16,
  // whose bytes must stay as they are.
  const std::string text =
      absl::StrContains(yaml, '\0')
          ? std::string(yaml)
          : absl::StrReplaceAll(yaml, {{"\r\n", "\n"}, {"\r", "\n"}, {kNoBreakSpace, " "}});
  std::istringstream stream(text);
  // The parser counts positions from after a byte order mark.
  TreeBuilder builder(absl::StripPrefix(text, "\xEF\xBB\xBF"));
  try {
    YAML::Parser parser(stream);
    // Not a loop to the end: the parser reads a stray comma as endless empty documents.
    if (parser.HandleNextDocument(builder) && parser.HandleNextDocument(builder) &&
        parser.HandleNextDocument(builder)) {
      return Invalid("expected one document, but found more, or a stray comma");
    }
  } catch (const YAML::DeepRecursion& error) {
    return InvalidAt(error.mark.line + 1, "nested too deeply");
  } catch (const YAML::Exception& error) {
    return ExplainFailure(text, error);
  }
  return builder.TakeRoot();
}

absl::Status CheckKeys(const YamlNode& node, absl::Span<const std::string_view> known) {
  const auto expected = [&] { return absl::StrJoin(known, ":\" or \""); };
  if (node.kind != Kind::kMap && node.kind != Kind::kEmpty) {
    return InvalidAt(node.line, "expected \"", expected(), ":\", but found ", Describe(node));
  }
  for (const YamlNode& key : node.keys) {
    if (std::ranges::count(known, key.text) == 0) {
      return InvalidAt(key.line, "unknown key ", Describe(key), "; expected \"", expected(), ":\"");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> TextOf(const YamlNode& node, std::string_view what) {
  if (!node.text.empty()) return node.text;
  return InvalidAt(node.line, "expected ", what, ", but found ", Describe(node));
}

absl::StatusOr<std::vector<std::string>> TextsOf(const YamlNode& node, std::string_view what) {
  std::vector<std::string> texts;
  if (node.kind == Kind::kEmpty) return texts;
  for (const YamlNode& item :
       node.kind == Kind::kList ? absl::MakeConstSpan(node.items) : absl::MakeConstSpan(&node, 1)) {
    ASSIGN_OR_RETURN(texts.emplace_back(), TextOf(item, what));
  }
  return texts;
}

}  // namespace tagbank
