#include "common/model_store.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <optional>
#include <set>

#include "absl/log/log.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "common/model_folder.h"
#include "common/serving/series.h"
#include "common/sha256.h"
#include "common/status.h"
#include "common/utf8.h"

namespace tagbank {
namespace {

constexpr size_t kMaxVersions = 4;
// A spare version goes once this much time and this many calls have passed it by. Time alone would
// drop the version that the gateways use of a model that is seldom called.
constexpr absl::Duration kSpareTime = absl::Minutes(10);
constexpr int64_t kSpareCalls = 1000;
// A folder may be absent for a moment while it is replaced.
constexpr int kLooksUntilRemoved = 3;
// Within the resolution of a file system's clock, a file can change and keep its times.
constexpr absl::Duration kClockResolution = absl::Seconds(2);
constexpr absl::Duration kMaxTrialInterval = absl::Minutes(5);
constexpr int kReadAttempts = 3;

// How a model's files look from the outside.
struct Stamp {
  fs::path folder;
  bool unmerged = false;
  std::string files;
  absl::Time changed = absl::InfinitePast();

  bool operator==(const Stamp&) const = default;
};

// Empty if the folder has none of a model's files. A volume that fails is not taken for that.
std::optional<Stamp> StampOf(const fs::path& folder) {
  Stamp stamp;
  stamp.folder = folder;
  for (const std::string_view file : {kManifestFile, kWeightsFile, kRulesFile}) {
    struct stat info = {};
    if (stat((folder / file).c_str(), &info) == 0) {
      const absl::Time changed = absl::TimeFromTimespec(info.st_ctim);
      stamp.changed = std::max(stamp.changed, changed);
      absl::StrAppend(&stamp.files, file, " ", info.st_ino, " ", info.st_size, " ",
                      absl::ToUnixNanos(changed), "\n");
    } else if (errno == EIO || errno == ESTALE || errno == ENOTCONN) {
      absl::StrAppend(&stamp.files, file, " fails\n");
    }
  }
  return stamp.files.empty() ? std::nullopt : std::optional(stamp);
}

std::optional<Stamp> Locate(const ModelLocations& locations, const std::string& name) {
  if (!locations.root.empty() && IsFolderName(name)) {
    if (auto stamp = StampOf(locations.root / name)) return stamp;
  }
  const auto named = locations.named.find(name);
  std::optional<Stamp> stamp =
      named == locations.named.end() ? std::nullopt : StampOf(named->second);
  if (stamp) stamp->unmerged = locations.unmerged.contains(name);
  return stamp;
}

// Errors reach callers, so they name files without their folder.
absl::StatusOr<std::shared_ptr<const Model>> Load(const Stamp& stamp,
                                                  const ModelStore::Check& check) {
  absl::StatusOr<Model> read = LoadModel(stamp.folder);
  if (!read.ok()) {
    return absl::Status(
        read.status().code(),
        absl::StrReplaceAll(read.status().message(), {{(stamp.folder / "").string(), ""}}));
  }
  if (stamp.unmerged && read->manifest.backbone().merge_tokens()) {
    read->manifest.mutable_backbone()->clear_merge_tokens();
    read->digest = Sha256().Add(read->digest).Add(kAccurateModel).Finish();
  }
  auto model = std::make_shared<const Model>(*std::move(read));
  if (const absl::Status fit = check ? check(model) : absl::OkStatus(); !fit.ok()) {
    return Invalid(fit.message());
  }
  return model;
}

std::string Short(std::string_view digest) { return std::string(digest.substr(0, 12)); }

struct Version {
  std::shared_ptr<const Model> model;
  // When it was last asked for, by the clock and by the count of its model's calls.
  absl::Time used_at;
  int64_t used_after = 0;
};

// What the trials have shown of the folder's version.
struct Candidacy {
  bool seen = false;
  // It is in use, but a backend has failed it.
  bool doubted = false;
  absl::Status verdict;
  absl::Time first_failure = absl::InfiniteFuture();
  absl::Time next_trial = absl::InfinitePast();
};

}  // namespace

bool IsFolderName(std::string_view name) {
  return !name.starts_with('.') &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos &&
         ValidUtf8(name) == name;
}

struct ModelStore::Entry {
  Version* Named(std::string_view digest) {
    const auto found = std::ranges::find_if(
        versions, [&](const Version& version) { return version.model->digest == digest; });
    return found == versions.end() ? nullptr : &*found;
  }

  bool removed() const { return looks_absent >= kLooksUntilRemoved; }
  bool refused() const { return absl::IsFailedPrecondition(candidacy.verdict); }

  // Takes what the folder holds now.
  void Take(const absl::StatusOr<std::shared_ptr<const Model>>& read) {
    damage = read.status();
    if (!read.ok()) return;
    Version* version = Named((*read)->digest);
    if (version == nullptr) version = &versions.emplace_front(*read, absl::Now(), calls);
    if (version != newest) {
      if (refused() && newest != in_use) Drop(newest);
      newest = version;
      candidacy = {};
    }
    if (in_use == nullptr) in_use = newest;
    Trim();
  }

  // Drops the spare versions that are stale or too many.
  void Trim() {
    std::vector<const Version*> spares;
    for (const Version& version : versions) {
      if (&version != in_use && &version != newest) spares.push_back(&version);
    }
    std::ranges::sort(spares, {}, &Version::used_at);
    for (const Version* spare : spares) {
      const bool stale = absl::Now() - spare->used_at > kSpareTime &&
                         (removed() || calls - spare->used_after > kSpareCalls);
      if (stale || versions.size() > kMaxVersions) Drop(spare);
    }
  }

  void Drop(const Version* dropped) {
    versions.remove_if([&](const Version& version) { return &version == dropped; });
  }

  // The last one read comes first.
  std::list<Version> versions;
  // Both are null until a sound version is read, and once the model is removed.
  Version* in_use = nullptr;
  Version* newest = nullptr;
  Candidacy candidacy;
  int64_t calls = 0;

  // The folder as it was last read, and what was wrong with it.
  Stamp stamp;
  absl::Status damage;
  // Whether the same stamp is sure to give the same result.
  bool settled = false;
  int looks_absent = 0;

  // What the log and the metrics last said.
  std::string reported_digest;
  std::string reported_fault;
  Series<prometheus::Gauge> info;
  Series<prometheus::Gauge> broken;
};

ModelStore::ModelStore(ModelLocations locations, Check check)
    : locations_(std::move(locations)), check_(std::move(check)) {}

ModelStore::~ModelStore() = default;

absl::StatusOr<std::shared_ptr<const Model>> ModelStore::Get(const v1::ModelRef& ref) {
  const std::string name = ModelName(ref.name());
  if (auto model = Loaded(name, ref.digest())) return model;
  const bool exists = Read(name, /*refreshing=*/false);
  if (auto model = Loaded(name, ref.digest())) return model;

  const std::string subject = absl::StrCat("\"", name.substr(0, 256), "\"");
  if (!exists && ref.digest().empty()) {
    std::vector<std::string> names = Names();
    std::erase(names, name);
    return absl::NotFoundError(
        absl::StrCat("no model is named ", subject, "; ",
                     names.empty() ? "there are none" : "there are: ", absl::StrJoin(names, ", ")));
  }
  const absl::MutexLock lock(mutex_);
  const Entry* entry = Find(name);
  const std::string_view damage = entry == nullptr ? "" : entry->damage.message();
  if (ref.digest().empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("model ", subject, " cannot be used: ", damage));
  }
  return absl::AbortedError(
      absl::StrCat("model ", subject, " has no version ", Short(ref.digest()), " here; ",
                   damage.empty() ? "all services must read the same model folders" : damage));
}

std::map<std::string, std::shared_ptr<const Model>> ModelStore::InUse() {
  std::map<std::string, std::shared_ptr<const Model>> models;
  const auto add = [&](const std::string& name) {
    const absl::MutexLock lock(mutex_);
    const Entry* entry = Find(name);
    if (entry == nullptr || entry->in_use == nullptr) return false;
    if (entry->in_use != entry->newest || !entry->refused()) models[name] = entry->in_use->model;
    return true;
  };
  for (const std::string& name : Names()) {
    if (!add(name) && Read(name, /*refreshing=*/false)) add(name);
  }
  return models;
}

void ModelStore::Refresh(const Trial& trial) {
  for (const std::string& name : Names()) {
    const bool exists = Read(name, /*refreshing=*/true);
    if (exists) Advance(name, trial);
    const absl::MutexLock lock(mutex_);
    Entry* entry = Find(name);
    if (entry == nullptr || exists) continue;
    ++entry->looks_absent;
    if (!entry->removed()) continue;
    // Its versions stay for a while, for the gateways that have not noticed yet.
    entry->in_use = entry->newest = nullptr;
    entry->candidacy = {};
    entry->stamp = {};
    entry->damage = absl::OkStatus();
  }
  const absl::MutexLock lock(mutex_);
  refreshed_ = true;
  for (const auto& [name, entry] : entries_) {
    entry->Trim();
    Report(name, *entry);
  }
  std::erase_if(entries_, [](const auto& named) {
    return named.second->removed() && named.second->versions.empty();
  });
}

std::vector<std::shared_ptr<const Model>> ModelStore::Alternatives(const std::string& name,
                                                                   const Model& failed) {
  Read(name, /*refreshing=*/false);
  const absl::MutexLock lock(mutex_);
  Entry* entry = Find(name);
  if (entry == nullptr || entry->newest == nullptr) return {};
  std::vector<std::shared_ptr<const Model>> others;
  if (entry->newest->model->digest == failed.digest) {
    entry->candidacy.doubted = true;
  } else if (!entry->refused()) {
    others.push_back(entry->newest->model);
  }
  for (const Version& version : entry->versions) {
    if (&version != entry->newest && version.model->digest != failed.digest) {
      others.push_back(version.model);
    }
  }
  return others;
}

void ModelStore::Replace(const std::string& name, const Model& failed, const Model& served) {
  const absl::MutexLock lock(mutex_);
  Entry* entry = Find(name);
  if (entry == nullptr || entry->in_use == nullptr) return;
  Version* version = entry->Named(served.digest);
  if (version == nullptr || entry->in_use->model->digest != failed.digest) return;
  entry->in_use = version;
  Report(name, *entry);
}

bool ModelStore::Read(const std::string& name, bool refreshing) {
  const auto is_known = [&](const Stamp& stamp) {
    const absl::MutexLock lock(mutex_);
    Entry* entry = Find(name);
    if (entry == nullptr || entry->stamp != stamp) return false;
    entry->looks_absent = 0;
    return entry->settled || !refreshing;
  };
  std::optional<Stamp> stamp = Locate(locations_, name);
  if (!stamp || is_known(*stamp)) return stamp.has_value();

  const absl::MutexLock loading(loading_);
  for (int attempt = 1;; ++attempt) {
    const absl::Time start = absl::Now();
    stamp = Locate(locations_, name);
    if (!stamp || is_known(*stamp)) return stamp.has_value();
    auto read = Load(*stamp, check_);
    if (Locate(locations_, name) != stamp) {  // What was read may be parts of two versions.
      if (attempt < kReadAttempts) continue;
      read = absl::AbortedError("its files are being written");
    }
    const absl::MutexLock lock(mutex_);
    std::unique_ptr<Entry>& entry = entries_[name];
    if (entry == nullptr) entry = std::make_unique<Entry>();
    entry->stamp = *stamp;
    entry->looks_absent = 0;
    entry->settled = absl::AbsDuration(start - stamp->changed) > kClockResolution &&
                     (read.ok() || absl::IsInvalidArgument(read.status()));
    const bool is_first = entry->in_use == nullptr;
    entry->Take(read);
    // Start-up has no trials, so that a gateway turns ready without its backends.
    if (is_first) entry->candidacy.doubted = refreshed_;
    Report(name, *entry);
    return true;
  }
}

void ModelStore::Advance(const std::string& name, const Trial& trial) {
  std::shared_ptr<const Model> candidate;
  {
    const absl::MutexLock lock(mutex_);
    Entry& entry = *Find(name);
    Candidacy& candidacy = entry.candidacy;
    if (!entry.damage.ok() || (entry.newest == entry.in_use && !candidacy.doubted)) return;
    // A copy that is under way can pause where the files happen to fit each other.
    if (trial && !std::exchange(candidacy.seen, true)) return;
    if (absl::Now() < candidacy.next_trial) return;
    candidate = entry.newest->model;
  }
  const absl::Status verdict = trial ? trial(name, candidate) : absl::OkStatus();

  const absl::MutexLock lock(mutex_);
  Entry& entry = *Find(name);
  Candidacy& candidacy = entry.candidacy;
  if (entry.newest->model != candidate) return;
  if (verdict.ok()) {
    entry.in_use = entry.newest;
    candidacy = {};
    return;
  }
  // An outage does not clear a version that was refused.
  if (!entry.refused()) {
    LOG_IF(INFO, candidacy.verdict.ok() && !absl::IsFailedPrecondition(verdict))
        << "model \"" << name << "\": version " << Short(candidate->digest)
        << " waits for the backends: " << verdict.message();
    candidacy.verdict = verdict;
  }
  const absl::Time now = absl::Now();
  candidacy.first_failure = std::min(candidacy.first_failure, now);
  candidacy.next_trial = now + std::min((now - candidacy.first_failure) / 4, kMaxTrialInterval);
}

std::shared_ptr<const Model> ModelStore::Loaded(const std::string& name, std::string_view digest) {
  const absl::MutexLock lock(mutex_);
  Entry* entry = Find(name);
  if (entry == nullptr) return nullptr;
  Version* version = digest.empty() ? entry->in_use : entry->Named(digest);
  if (version == nullptr) return nullptr;
  version->used_at = absl::Now();
  version->used_after = ++entry->calls;
  return version->model;
}

std::vector<std::string> ModelStore::Names() {
  std::set<std::string> names;
  for (const auto& [name, folder] : locations_.named) names.insert(name);
  std::error_code error;
  for (fs::directory_iterator at(locations_.root, error); !error && at != fs::end(at);
       at.increment(error)) {
    names.insert(at->path().filename());
  }
  std::erase_if(names, [&](const std::string& name) { return !Locate(locations_, name); });
  const absl::MutexLock lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    if (!entry->removed()) names.insert(name);
  }
  return {names.begin(), names.end()};
}

ModelStore::Entry* ModelStore::Find(const std::string& name) {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : found->second.get();
}

void ModelStore::Report(const std::string& name, Entry& entry) const {
  if (!refreshed_) return;
  static auto& info = Gauges("tagbank_model_info", "The version of each model that is in use.");
  static auto& broken = Gauges("tagbank_model_broken", "1 while a model's folder is refused.");

  const std::string digest = entry.in_use == nullptr ? "" : Short(entry.in_use->model->digest);
  if (std::exchange(entry.reported_digest, digest) != digest) {
    LOG(INFO) << "model \"" << name << "\" is " << (digest.empty() ? "removed" : "at version ")
              << digest;
    entry.info.reset();
    if (!digest.empty()) {
      entry.info = AddSeries(info, {{"model", name}, {"digest", digest}});
      entry.info->Set(1);
    }
  }
  const std::string fault(entry.damage.ok() && entry.refused() ? entry.candidacy.verdict.message()
                                                               : entry.damage.message());
  if (std::exchange(entry.reported_fault, fault) != fault && !fault.empty()) {
    LOG(WARNING) << "model \"" << name << "\": the version in its folder is refused: " << fault;
  }
  if (entry.removed()) {
    entry.broken.reset();
    return;
  }
  if (!entry.broken) entry.broken = AddSeries(broken, {{"model", name}});
  entry.broken->Set(fault.empty() ? 0 : 1);
}

}  // namespace tagbank
