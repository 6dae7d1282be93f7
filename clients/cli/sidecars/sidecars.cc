#include "clients/cli/sidecars/sidecars.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "clients/cli/sidecars/careful_write.h"
#include "common/label_index.h"
#include "common/rules.h"
#include "common/status.h"
#include "common/xmp/embedded.h"
#include "common/xmp/keywords.h"
#include "common/xmp/sidecar_files.h"
#include "tagbank/v1/annotator.pb.h"

namespace tagbank {
namespace {

using Parents = absl::flat_hash_map<std::string, std::string>;

// These stay inside the photo. An exported JPEG has its darktable edits applied already, and a note
// points to other parts of the file.
constexpr auto kNotForSidecars =
    std::to_array<std::string_view>({"http://darktable.sf.net/", "http://ns.adobe.com/xmp/note/"});

// A keyword has one parent, so of the labels that it implies, each takes the one with the longest
// chain above it. Labels on a cycle, which the reasoner refuses, get none from it.
absl::StatusOr<Parents> ChooseParents(const LabelIndex& labels, const Rules& rules) {
  std::vector<std::vector<int>> children(labels.size());
  std::vector<int> waiting(labels.size());
  for (const Implication& rule : rules.implies) {
    if (rule.soft) continue;
    ASSIGN_OR_RETURN(const int child, labels.Require(rule.premise));
    ASSIGN_OR_RETURN(const int parent, labels.Require(rule.conclusion));
    children[parent].push_back(child);
    ++waiting[child];
  }
  // Breadth first, so a label's deepest parent is the last to be reached.
  std::vector<int> order;
  for (int label = 0; label < labels.size(); ++label) {
    if (waiting[label] == 0) order.push_back(label);
  }
  Parents parents;
  for (size_t i = 0; i < order.size(); ++i) {
    for (const int child : children[order[i]]) {
      if (--waiting[child] > 0) continue;
      parents[labels.name(child)] = labels.name(order[i]);
      order.push_back(child);
    }
  }
  return parents;
}

Keyword KeywordFor(const std::string& label, const Parents& parents) {
  Keyword keyword = {label};
  for (auto up = parents.find(label); up != parents.end(); up = parents.find(up->second)) {
    keyword.push_back(up->second);
  }
  std::ranges::reverse(keyword);
  // XML cannot hold most of these.
  for (std::string& name : keyword) std::ranges::replace_if(name, absl::ascii_iscntrl, ' ');
  return keyword;
}

// What is left of our earlier keywords when `annotation` speaks only for the labels that it lists.
std::vector<Keyword> Unlisted(std::vector<Keyword> keywords,
                              const v1::AnnotateResponse& annotation) {
  absl::flat_hash_set<std::string> rejected;
  for (const v1::Label& label : annotation.labels()) {
    if (!label.accepted()) rejected.insert(LabelKey(label.name()));
  }
  const auto is_rejected = [&](const std::string& name) {
    return rejected.contains(LabelKey(name));
  };
  for (Keyword& keyword : keywords) {
    keyword.erase(std::ranges::find_if(keyword, is_rejected), keyword.end());
  }
  std::erase(keywords, Keyword());
  return keywords;
}

// Sorted, and without those that another one starts with: animal|dog says animal too.
std::vector<Keyword> MostSpecific(std::vector<Keyword> keywords) {
  std::ranges::sort(keywords);
  std::vector<Keyword> kept;
  for (Keyword& keyword : keywords) {
    if (!kept.empty() && std::ranges::mismatch(kept.back(), keyword).in1 == kept.back().end()) {
      kept.pop_back();
    }
    kept.push_back(std::move(keyword));
  }
  return kept;
}

// Programs read a sidecar in place of what they read before: the XMP in the photo, or `sibling`,
// the sidecar of the other name. So a new one starts with all that those hold.
absl::StatusOr<XmpPacket> StartSidecar(const fs::path& photo, const SidecarName& sibling) {
  XmpPacket packet;
  if (sibling.exists) {
    ASSIGN_OR_RETURN(const XmpPacket other, ReadSidecar(sibling.path));
    packet.AddMissing(other, kNotForSidecars);
  }
  ASSIGN_OR_RETURN(const XmpPacket embedded, ReadEmbeddedXmp(photo));
  packet.AddMissing(embedded, kNotForSidecars);
  if (sibling.exists) RETURN_IF_ERROR(InheritKeywords(embedded, packet));
  return packet;
}

// Immich reads the keywords in the photo until the sidecar has paths.
absl::StatusOr<XmpPacket> OpenSidecar(const fs::path& photo, const fs::path& sidecar) {
  ASSIGN_OR_RETURN(XmpPacket packet, ReadSidecar(sidecar));
  if (!HasKeywordPaths(packet)) {
    ASSIGN_OR_RETURN(const XmpPacket embedded, ReadEmbeddedXmp(photo));
    RETURN_IF_ERROR(InContext(sidecar.string(), InheritKeywords(embedded, packet)));
  }
  return packet;
}

// Each of the photo's sidecars, since each may be some program's. A full name is not started beside
// a short one, which Immich would then stop reading.
std::vector<SidecarName> SidecarsToWrite(const fs::path& photo, const SidecarName& full,
                                         const SidecarName& brief, bool short_names) {
  if (!(brief.exists || short_names) || !OwnsShortName(photo)) return {full};
  if (full.exists) return {full, brief};
  return {brief};
}

}  // namespace

absl::StatusOr<SidecarWriter> SidecarWriter::For(const v1::ModelInfo& model,
                                                 std::string_view added_rules,
                                                 const SidecarOptions& options) {
  ASSIGN_OR_RETURN(const LabelIndex labels, LabelIndex::Of(model.manifest()));
  ASSIGN_OR_RETURN(Rules rules, ParseRules(model.rules()));
  ASSIGN_OR_RETURN(const Rules added, InContext("rules", ParseRules(added_rules)));
  SidecarWriter writer;
  writer.options_ = options;
  ASSIGN_OR_RETURN(writer.parents_, ChooseParents(labels, MergeRules(std::move(rules), added)));
  return writer;
}

absl::Status SidecarWriter::Write(const fs::path& photo,
                                  const v1::AnnotateResponse& annotation) const {
  std::error_code ignored;
  if (!fs::is_regular_file(photo, ignored)) return Invalid("only a file can have a sidecar");
  // The photo is the lock, so that none is left lying around. Where it cannot be locked, as on NFS,
  // CarefulWrite still notices another writer.
  const int lock = open(photo.c_str(), O_RDONLY | O_CLOEXEC);
  const absl::Cleanup unlocker = [lock] { close(lock); };
  flock(lock, LOCK_EX);

  const SidecarName full = FullSidecarName(photo);
  const SidecarName brief = ShortSidecarName(photo);
  const std::vector<SidecarName> names = SidecarsToWrite(photo, full, brief, options_.short_names);
  std::vector<std::pair<CarefulWrite, std::string>> writes;
  for (const SidecarName& name : names) {
    CarefulWrite write(name.path);
    ASSIGN_OR_RETURN(XmpPacket packet,
                     write.existed() || name.exists
                         ? OpenSidecar(photo, name.path)
                         : StartSidecar(photo, name.path == full.path ? brief : full));
    std::vector<Keyword> keywords;
    if (options_.only_listed) keywords = Unlisted(OurKeywords(packet), annotation);
    for (const v1::Label& label : annotation.labels()) {
      if (label.accepted()) keywords.push_back(KeywordFor(label.name(), parents_));
    }
    ASSIGN_OR_RETURN(const bool changed,
                     InContext(name.path.string(), SetOurKeywords(MostSpecific(keywords), packet)));
    if (changed || (!name.exists && !keywords.empty())) {
      writes.emplace_back(std::move(write), packet.Serialize());
    }
  }
  for (const auto& [write, bytes] : writes) RETURN_IF_ERROR(write.Commit(bytes, photo));
  return absl::OkStatus();
}

}  // namespace tagbank
