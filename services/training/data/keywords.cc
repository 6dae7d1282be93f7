// Photos with keywords in XMP.
#include "common/xmp/keywords.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "common/label_index.h"
#include "common/status.h"
#include "common/xmp/embedded.h"
#include "common/xmp/sidecar_files.h"
#include "services/training/data/formats.h"
#include "services/training/data/layout.h"
#include "services/training/data/text.h"

namespace tagbank {
namespace {

// Under these are our own guesses, and what programs note for themselves. As LabelKey gives them.
constexpr auto kProgramRoots =
    std::to_array<std::string_view>({kOurRoot, "darktable", "digikam internal tags"});
// Two photos may nest the same names in opposite ways.
constexpr int kMaxLevels = 32;

enum class Look : uint8_t { kSidecarsOnly, kInsideToo };

// The keywords that a person gave the photo. Those of its sidecars replace those inside it.
absl::StatusOr<std::vector<Keyword>> KeywordsOf(const fs::path& photo, Look look) {
  SidecarName brief = ShortSidecarName(photo);
  brief.exists = brief.exists && OwnsShortName(photo);
  std::vector<Keyword> keywords;
  bool settled = look == Look::kSidecarsOnly;
  for (const SidecarName& name : {FullSidecarName(photo), brief}) {
    if (!name.exists) continue;
    ASSIGN_OR_RETURN(const XmpPacket packet, ReadSidecar(name.path));
    std::ranges::move(UserKeywords(packet), std::back_inserter(keywords));
    settled = settled || HasKeywords(packet);
  }
  if (!settled) {
    ASSIGN_OR_RETURN(const XmpPacket packet, ReadEmbeddedXmp(photo));
    keywords = UserKeywords(packet);
  }
  std::erase_if(keywords, [](const Keyword& keyword) {
    return std::ranges::count(kProgramRoots, LabelKey(keyword[0])) > 0;
  });
  return keywords;
}

class KeywordReader {
 public:
  explicit KeywordReader(DatasetBuilder& builder) : builder_(builder) {}

  absl::Status Read(const fs::path& root) {
    RETURN_IF_ERROR(ForEachPicture(root, builder_, [&](const fs::path& photo) {
      return InContext(photo.string(), ReadPhoto(photo));
    }));
    if (tops_.empty()) {
      if (!first_failure_.ok()) return first_failure_;
      return Invalid("found no photo with keywords; those under \"", kOurRoot, "\" are not read");
    }
    // A photo tagged just "Paris" is no counter-example of France, if others have France|Paris.
    for (const auto& [image, top] : tops_) {
      auto up = parents_.find(top);
      for (int level = 0; level < kMaxLevels && up != parents_.end(); ++level) {
        builder_.Mark(image, up->second, kUnknown);
        up = parents_.find(up->second);
      }
    }
    builder_.Note("labels are from the photos' keywords");
    return absl::OkStatus();
  }

 private:
  absl::Status ReadPhoto(const fs::path& photo) {
    const absl::StatusOr<std::vector<Keyword>> keywords = KeywordsOf(photo, Look::kInsideToo);
    if (!keywords.ok()) {
      first_failure_.Update(keywords.status());
      builder_.Tally("left out", keywords.status().message());
      return absl::OkStatus();
    }
    if (keywords->empty()) {
      // Most likely nobody has looked at it, so it is no counter-example.
      builder_.Tally("photos with no keywords of yours, left out",
                     Quoted(photo.filename().native()));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const int image, builder_.AddImage(photo));
    for (const Keyword& keyword : *keywords) RETURN_IF_ERROR(MarkLevels(image, keyword));
    return absl::OkStatus();
  }

  absl::Status MarkLevels(int image, const Keyword& keyword) {
    int above = 0;
    for (size_t level = 0; level < keyword.size(); ++level) {
      ASSIGN_OR_RETURN(const int label, builder_.AddLabel(keyword[level]));
      builder_.Mark(image, label, kPresent);
      if (level == 0) {
        tops_.emplace_back(image, label);
      } else {
        parents_.try_emplace(label, above);
      }
      above = label;
    }
    return absl::OkStatus();
  }

  DatasetBuilder& builder_;
  // For each keyword of each image: the image, and the keyword's most general label.
  std::vector<std::pair<int, int>> tops_;
  absl::flat_hash_map<int, int> parents_;
  absl::Status first_failure_;
};

// Such as "2024" or "2024-07 Lisbon".
bool StartsWithYear(std::string_view name) {
  return name.size() >= 4 && (name.starts_with("19") || name.starts_with("20")) &&
         absl::ascii_isdigit(name[2]) && absl::ascii_isdigit(name[3]);
}

}  // namespace

absl::Status ReadKeywords(const fs::path& root, DatasetBuilder& builder) {
  return KeywordReader(builder).Read(root);
}

absl::Status ReadKeywordsOrLabelFolders(const fs::path& root, DatasetBuilder& builder) {
  std::vector<fs::path> photos;
  bool could_be_labels = false;
  DatasetBuilder unheard;  // The reader that is chosen makes these notes again.
  RETURN_IF_ERROR(ForEachPicture(root, unheard, [&](const fs::path& photo) {
    const fs::path inside = photo.lexically_relative(root);
    could_be_labels |= inside.has_parent_path() && !StartsWithYear(inside.begin()->native());
    photos.push_back(photo);
    return absl::OkStatus();
  }));
  if (!could_be_labels) {
    // A sidecar that cannot be read may hold keywords too.
    const bool has_keywords = std::ranges::any_of(photos, [](const fs::path& photo) {
      const auto keywords = KeywordsOf(photo, Look::kInsideToo);
      return keywords.ok() ? !keywords->empty() : !KeywordsOf(photo, Look::kSidecarsOnly).ok();
    });
    return has_keywords ? ReadKeywords(root, builder) : ReadLabelFolders(root, builder);
  }
  // Pictures from the web come with strangers' keywords inside, so only sidecars count here.
  const int64_t tagged = std::ranges::count_if(photos, [](const fs::path& photo) {
    const auto keywords = KeywordsOf(photo, Look::kSidecarsOnly);
    return keywords.ok() && !keywords->empty();
  });
  const std::string found =
      absl::StrCat(tagged, " of ", photos.size(), " pictures have keywords in sidecars; put \"",
                   kKeywordsPrefix, "\" before the path to read those");
  if (2 * tagged >= std::ssize(photos)) {
    return Invalid(found, ", or \"", kFoldersPrefix, "\" to take the subfolders as labels");
  }
  if (tagged > 0) builder.Note(absl::StrCat("the subfolders are the labels, but ", found));
  return ReadLabelFolders(root, builder);
}

}  // namespace tagbank
