#include "clients/cli/home.h"

#include <array>
#include <vector>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "clients/cli/progress.h"
#include "clients/cli/terminal.h"
#include "common/model_folder.h"
#include "common/status.h"
#include "common/worker_pool.h"
#include "services/features/backbone/backbone.h"
#include "services/features/backbone/files.h"
#include "services/training/text_model.h"

namespace tagbank {
namespace {

constexpr int64_t kMegabyte = 1'000'000;

std::array<HubFile, 2> BackboneFiles() { return {BackboneTokenizer(), BackboneWeights()}; }

absl::Status Fetch(const HubFile& file) {
  const fs::path destination = BackboneFolder() / file.name;
  std::error_code error;
  if (std::cmp_equal(fs::file_size(destination, error), file.size)) return absl::OkStatus();
  Tell(absl::StrCat("fetching ", file.repository, "/", file.name, " into ",
                    BackboneFolder().string()));
  Progress progress("downloading", "MB", Progress::InLogs::kEachTenth);
  progress.SetTotal(file.size / kMegabyte);
  return Download(file, destination,
                  [&](int64_t done, int64_t /*total*/) { progress.SetDone(done / kMegabyte); });
}

absl::StatusOr<Matrix> EmbedTexts(absl::Span<const std::string> texts, int threads) {
  RETURN_IF_ERROR(EnsureBackbone());
  const Backbone backbone(BackboneFolder(), Precision::kAuto);
  Progress progress("reading", "captions", Progress::InLogs::kEachTenth);
  progress.SetTotal(std::ssize(texts));
  progress.SetDone(0);
  Matrix embeddings(texts.size(), kEmbeddingSize);
  std::vector<absl::Status> outcomes(texts.size());
  WorkerPool(threads).ParallelFor(static_cast<int>(texts.size()), [&](int i) {
    const absl::StatusOr<Vector> embedding = backbone.EncodeText(texts[i]);
    outcomes[i] = embedding.status();
    if (!embedding.ok()) return;
    embeddings.row(i) = *embedding;
    progress.Advance();
  });
  for (const absl::Status& outcome : outcomes) RETURN_IF_ERROR(outcome);
  return embeddings;
}

// Runs before most commands. Finding two digests in the text is far quicker than parsing it.
bool DefaultIsCurrent() {
  const absl::StatusOr<std::string> manifest = ReadFile(DefaultModelFolder() / kManifestFile);
  return manifest.ok() && absl::StrContains(*manifest, DefaultModelSource()) &&
         absl::StrContains(*manifest, BackboneWeights().sha256);
}

// Moves the default model's folder to where no service looks.
absl::Status SetDefaultAside() {
  const fs::path kept =
      HomeFolder() / "replaced" /
      absl::FormatTime("default-%Y%m%d-%H%M%E3S", absl::Now(), absl::UTCTimeZone());
  RETURN_IF_ERROR(MakeFolder(kept.parent_path()));
  std::error_code error;
  fs::rename(DefaultModelFolder(), kept, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot move the previous default model");
  Tell(absl::StrCat("the previous default model, with any edits to its rules.yaml, is now in ",
                    kept.string()));
  return absl::OkStatus();
}

bool NeedsBuilding(const absl::StatusOr<Model>& model) {
  return !model.ok() || (!model->manifest.source_digest().empty() && !DefaultIsCurrent());
}

}  // namespace

absl::StatusOr<fs::path> ModelsRoot(const std::string& given) {
  if (given.empty()) return ModelsFolder();
  if (!IsModelFolder(given)) return fs::path(given);
  return Invalid("--models takes a folder of model folders, and ", given, " is a model itself");
}

ModelLocations ModelsIn(const fs::path& root) {
  if (root != ModelsFolder() && IsModelFolder(root / kDefaultModel))
    return {.root = root, .named = {}};
  const std::string accurate(kAccurateModel);
  return {.root = root,
          .named = {{std::string(kDefaultModel), DefaultModelFolder()},
                    {accurate, DefaultModelFolder()}},
          .unmerged = {accurate}};
}

absl::Status EnsureBackbone() {
  for (const HubFile& file : BackboneFiles()) RETURN_IF_ERROR(Fetch(file));
  return absl::OkStatus();
}

absl::Status RepairBackbone(const fs::path& source) {
  for (const HubFile& file : BackboneFiles()) {
    const fs::path destination = BackboneFolder() / file.name;
    absl::Status verdict = Verify(file, destination);
    if (verdict.ok()) continue;
    if (absl::IsDataLoss(verdict)) {
      Tell(absl::StrCat(verdict.message(), "; replacing it"));
      std::error_code error;
      fs::remove(destination, error);
      if (error) return absl::ErrnoToStatus(error.value(), "cannot remove " + destination.string());
    } else if (!absl::IsNotFound(verdict)) {
      return verdict;
    }
    RETURN_IF_ERROR(source.empty() ? Fetch(file)
                                   : CopyVerified(file, source / file.name, destination));
  }
  return absl::OkStatus();
}

absl::Status EnsureDefaultModel(int threads) {
  if (IsModelFolder(DefaultModelFolder()) && DefaultIsCurrent()) return absl::OkStatus();
  return RepairDefaultModel(threads);
}

absl::Status RepairDefaultModel(int threads) {
  const fs::path folder = DefaultModelFolder();
  if (!NeedsBuilding(LoadModel(folder))) return absl::OkStatus();
  RETURN_IF_ERROR(MakeFolder(HomeFolder()));
  ASSIGN_OR_RETURN(const auto lock, FileLock::Acquire(HomeFolder() / "default-model.lock"));
  if (!NeedsBuilding(LoadModel(folder))) return absl::OkStatus();  // Another process was first.

  Tell(absl::StrCat("making the default model in ", folder.string(), "; this is done once"));
  ASSIGN_OR_RETURN(const Vocabulary vocabulary, ParseVocabulary(DefaultVocabulary()));
  ASSIGN_OR_RETURN(Model model, BuildTextModel(vocabulary, Embedder(threads)));
  SetBackbone(model, /*merge_tokens=*/true);
  model.manifest.set_description("Everyday labels, made from the built-in vocabulary");
  model.manifest.set_source_digest(DefaultModelSource());
  return ReplaceDefaultModel(std::move(model));
}

absl::Status ReplaceDefaultModel(Model model) {
  const fs::path folder = DefaultModelFolder();
  const absl::StatusOr<std::string> rules = ReadFile(folder / kRulesFile);
  const bool same_source = DefaultIsCurrent();
  if (same_source && rules.ok()) model.rules = *rules;
  const bool nothing_lost =
      CheckModelDestination(folder).ok() &&
      (same_source || (LoadModel(folder).ok() && rules.value_or("") == model.rules));
  std::error_code ignored;
  if (!nothing_lost && fs::exists(folder, ignored)) RETURN_IF_ERROR(SetDefaultAside());
  return SaveModel(model, folder);
}

TextEmbedder Embedder(int threads) {
  return [threads](absl::Span<const std::string> texts) { return EmbedTexts(texts, threads); };
}

void SetBackbone(Model& model, bool merge_tokens) {
  if (!NeedsBackbone(model.manifest)) return;
  model.manifest.mutable_backbone()->set_name(BackboneWeights().repository);
  model.manifest.mutable_backbone()->set_sha256(BackboneWeights().sha256);
  model.manifest.mutable_backbone()->set_merge_tokens(merge_tokens);
}

absl::StatusOr<LocalModel> FindModel(const std::string& name_or_folder, int threads) {
  LocalModel model;
  if (!name_or_folder.empty() && IsModelFolder(name_or_folder)) {
    model.name = Printable(LastName(name_or_folder));
    model.locations.named[model.name] = name_or_folder;
    return model;
  }
  if (absl::StrContains(name_or_folder, '/')) {
    return absl::NotFoundError(absl::StrCat(
        name_or_folder, " is not a model folder, with a manifest.json and a weights.safetensors"));
  }
  model.name = Printable(ModelName(name_or_folder));
  fs::path folder = ModelsFolder() / ModelName(name_or_folder);
  if (model.name == kAccurateModel && !IsModelFolder(folder)) {
    folder = DefaultModelFolder();
    model.locations.unmerged = {model.name};
  }
  if (folder == DefaultModelFolder()) {
    RETURN_IF_ERROR(EnsureDefaultModel(threads));
  } else if (!IsFolderName(model.name) || !IsModelFolder(folder)) {
    // Its error lists the models that there are.
    RETURN_IF_ERROR(
        OpenModel({.name = model.name, .locations = ModelsIn(ModelsFolder())}).status());
  }
  model.locations.named[model.name] = folder;
  return model;
}

fs::path FolderOf(const LocalModel& model) { return model.locations.named.at(model.name); }

absl::StatusOr<std::shared_ptr<const Model>> OpenModel(const LocalModel& model) {
  v1::ModelRef ref;
  ref.set_name(model.name);
  return ModelStore(model.locations).Get(ref);
}

}  // namespace tagbank
