#include "common/xmp/keywords.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/label_index.h"
#include "common/status.h"

namespace tagbank {
namespace {

using Keys = absl::flat_hash_set<std::string>;

struct PathList {
  XmpList list;
  std::string_view separator;
};

// Every program reads this one, but digiKam and Immich only if the lists after it are absent. So
// those are kept up where they exist, and never started: they would hide what Lightroom and
// darktable add later.
constexpr PathList kHierarchy = {
    {"http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject", "lr"}, "|"};
constexpr std::array<PathList, 3> kPathLists = {{
    kHierarchy,
    {{"http://www.digikam.org/ns/1.0/", "TagsList", "digiKam", "Seq"}, "/"},
    {{"http://ns.microsoft.com/photo/1.0/", "LastKeywordXMP", "MicrosoftPhoto"}, "/"},
}};
// Every path that we ever gave the photo: a catalogue may write back one that we have withdrawn.
constexpr PathList kGiven = {{"urn:tagbank:xmp:1.0/", "Given", "tagbank"}, "|"};

// No list can escape its separator, and darktable also splits at commas. These are the full-width
// forms, which LabelKey takes for the plain ones.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kStandIns = {
    {{"|", "｜"}, {"/", "／"}, {",", "，"}}};

bool IsHierarchy(const PathList& paths) { return paths.list.name == kHierarchy.list.name; }

// Empty if `text` has only separators.
Keyword Split(std::string_view text, std::string_view separator) {
  Keyword keyword;
  for (const std::string_view name : absl::StrSplit(text, separator, absl::SkipWhitespace())) {
    keyword.emplace_back(absl::StripAsciiWhitespace(name));
  }
  return keyword;
}

std::string Join(const Keyword& keyword, std::string_view separator) {
  const auto* stand_in = std::ranges::find(kStandIns, separator, [](auto& s) { return s.first; });
  return absl::StrJoin(keyword, separator, [&](std::string* text, const std::string& name) {
    *text += absl::StrReplaceAll(name, {*stand_in});
  });
}

std::string KeyOf(const Keyword& keyword) {
  return absl::StrJoin(keyword, "|",
                       [](std::string* key, const std::string& name) { *key += LabelKey(name); });
}

// Some programs put whole paths in dc:subject.
std::string KeyOfPlain(std::string_view text) { return KeyOf(Split(text, "|")); }

std::vector<Keyword> PathsIn(const XmpPacket& packet, const PathList& paths) {
  std::vector<Keyword> keywords;
  for (const std::string& item : packet.Items(paths.list)) {
    Keyword keyword = Split(item, paths.separator);
    if (!keyword.empty()) keywords.push_back(std::move(keyword));
  }
  return keywords;
}

Keys KeysOf(const std::vector<Keyword>& keywords) {
  Keys keys;
  for (const Keyword& keyword : keywords) keys.insert(KeyOf(keyword));
  return keys;
}

// The keys of the plain keywords that a program may write for these paths.
Keys PlainKeysOf(const std::vector<Keyword>& keywords) {
  Keys keys = KeysOf(keywords);
  for (const Keyword& keyword : keywords) {
    for (const std::string& name : keyword) keys.insert(LabelKey(name));
  }
  return keys;
}

struct Owners {
  std::vector<Keyword> ours;  // With kOurRoot.
  std::vector<Keyword> theirs;
  // The user's keywords that have no path. They are in `theirs` too.
  std::vector<Keyword> only_plain;
};

Owners SortByOwner(const XmpPacket& packet) {
  Owners owners;
  const Keys given = KeysOf(PathsIn(packet, kGiven));
  Keys seen;
  for (const PathList& paths : kPathLists) {
    for (Keyword& keyword : PathsIn(packet, paths)) {
      const std::string key = KeyOf(keyword);
      if (!seen.insert(key).second) continue;
      const bool is_ours = keyword.size() > 1 && given.contains(key);
      (is_ours ? owners.ours : owners.theirs).push_back(std::move(keyword));
    }
  }
  Keys our_names = PlainKeysOf(owners.ours);
  Keys their_names = PlainKeysOf(owners.theirs);
  for (Keyword& keyword : PathsIn(packet, {kPlainKeywords, "|"})) {
    const std::string key = KeyOf(keyword);
    // We write a name once, so a second copy of it is the user's.
    if (our_names.erase(key) > 0 || !their_names.insert(key).second) continue;
    owners.only_plain.push_back(keyword);
    owners.theirs.push_back(std::move(keyword));
  }
  return owners;
}

absl::Status AddPaths(const std::vector<Keyword>& keywords, const PathList& paths,
                      XmpPacket& packet) {
  Keys present = KeysOf(PathsIn(packet, paths));
  std::vector<std::string> items;
  for (const Keyword& keyword : keywords) {
    if (present.insert(KeyOf(keyword)).second) items.push_back(Join(keyword, paths.separator));
  }
  return packet.Append(paths.list, items);
}

absl::Status AddPlain(std::vector<std::string> names, XmpPacket& packet) {
  Keys present;
  for (const std::string& item : packet.Items(kPlainKeywords)) present.insert(LabelKey(item));
  std::erase_if(names,
                [&](const std::string& name) { return !present.insert(LabelKey(name)).second; });
  return packet.Append(kPlainKeywords, names);
}

// The lists that should hold our keywords.
std::vector<PathList> ListsInUse(const XmpPacket& packet) {
  std::vector<PathList> lists;
  for (const PathList& paths : kPathLists) {
    if (IsHierarchy(paths) || !packet.Items(paths.list).empty()) lists.push_back(paths);
  }
  return lists;
}

std::vector<Keyword> UnderOurRoot(const std::vector<Keyword>& keywords) {
  std::vector<Keyword> paths;
  for (const Keyword& keyword : keywords) {
    Keyword& path = paths.emplace_back(Keyword{std::string(kOurRoot)});
    for (const std::string& name : keyword) path.push_back(absl::StrReplaceAll(name, kStandIns));
  }
  return paths;
}

}  // namespace

bool HasKeywords(const XmpPacket& packet) {
  return !packet.Items(kPlainKeywords).empty() || HasKeywordPaths(packet);
}

bool HasKeywordPaths(const XmpPacket& packet) {
  return std::ranges::any_of(
      kPathLists, [&](const PathList& paths) { return !packet.Items(paths.list).empty(); });
}

std::vector<Keyword> OurKeywords(const XmpPacket& packet) {
  std::vector<Keyword> keywords = SortByOwner(packet).ours;
  for (Keyword& keyword : keywords) keyword.erase(keyword.begin());
  return keywords;
}

std::vector<Keyword> UserKeywords(const XmpPacket& packet) { return SortByOwner(packet).theirs; }

absl::Status InheritKeywords(const XmpPacket& source, XmpPacket& packet) {
  const std::vector<Keyword> inherited = UserKeywords(source);
  if (inherited.empty()) return absl::OkStatus();
  const std::vector<Keyword> own = UserKeywords(packet);
  for (const PathList& paths : kPathLists) {
    if (IsHierarchy(paths) || !packet.Items(paths.list).empty() ||
        !source.Items(paths.list).empty()) {
      RETURN_IF_ERROR(AddPaths(own, paths, packet));
      RETURN_IF_ERROR(AddPaths(inherited, paths, packet));
    }
  }
  std::vector<std::string> names;
  names.reserve(inherited.size());
  for (const Keyword& keyword : inherited) names.push_back(keyword.back());
  return AddPlain(std::move(names), packet);
}

absl::StatusOr<bool> SetOurKeywords(const std::vector<Keyword>& keywords, XmpPacket& packet) {
  const Owners before = SortByOwner(packet);
  std::vector<Keyword> wanted = UnderOurRoot(keywords);
  const Keys wanted_keys = KeysOf(wanted);
  Keys stale = KeysOf(before.ours);
  for (const std::string& key : wanted_keys) stale.erase(key);
  const std::vector<PathList> lists = ListsInUse(packet);
  const auto is_complete = [&](const PathList& paths) {
    const Keys present = KeysOf(PathsIn(packet, paths));
    return std::ranges::all_of(wanted_keys, [&](auto& key) { return present.contains(key); });
  };
  if (stale.empty() && std::ranges::all_of(lists, is_complete)) return false;

  // Once there is a hierarchy, programs read no other keywords.
  const bool starts_hierarchy = packet.Items(kHierarchy.list).empty();
  if (!wanted.empty()) {
    RETURN_IF_ERROR(
        AddPaths(starts_hierarchy ? before.theirs : before.only_plain, kHierarchy, packet));
  }
  for (const PathList& paths : lists) {
    RETURN_IF_ERROR(AddPaths(wanted, paths, packet));
    packet.RemoveIf(paths.list, [&](const std::string& item) {
      return stale.contains(KeyOf(Split(item, paths.separator)));
    });
  }

  std::vector<std::string> names;
  for (const Keyword& keyword : keywords) names.insert(names.end(), keyword.begin(), keyword.end());
  RETURN_IF_ERROR(AddPlain(std::move(names), packet));
  Keys stale_names = PlainKeysOf(before.ours);
  for (const std::string& key : PlainKeysOf(wanted)) stale_names.erase(key);
  for (const std::string& key : PlainKeysOf(before.theirs)) stale_names.erase(key);
  packet.RemoveIf(kPlainKeywords,
                  [&](const std::string& item) { return stale_names.contains(KeyOfPlain(item)); });

  // A path that the user gave first stays theirs, even under our root.
  const Keys theirs = KeysOf(before.theirs);
  std::erase_if(wanted, [&](const Keyword& keyword) { return theirs.contains(KeyOf(keyword)); });
  RETURN_IF_ERROR(AddPaths(wanted, kGiven, packet));
  return true;
}

}  // namespace tagbank
