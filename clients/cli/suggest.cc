#include "clients/cli/suggest.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "clients/cli/each_picture.h"
#include "clients/cli/fatal.h"
#include "clients/cli/home.h"
#include "clients/cli/terminal.h"
#include "clients/cli/workshop.h"
#include "common/json_line.h"
#include "services/classifier/scorer.h"
#include "services/training/examples/training_record.h"
#include "services/training/extend/shortlist.h"

namespace tagbank {
namespace {

struct ScoredPicture {
  ImageDigest digest = 0;
  Vector embedding{};
  std::vector<float> scores{};
};

absl::StatusOr<ScoredPicture> ScorePicture(const fs::path& path, const FeatureCache& cache,
                                           const Extractor& extractor, const Model& model) {
  ASSIGN_OR_RETURN(const CachedPicture picture, cache.Get(path));
  ASSIGN_OR_RETURN(const auto vectors, extractor.Extract(*picture.subject));
  ASSIGN_OR_RETURN(const ImageEncoding* encoding, picture.subject->Encoding(extractor.pass()));
  ASSIGN_OR_RETURN(std::vector<float> scores,
                   Score(model, FeatureViews(vectors.begin(), vectors.end())));
  return ScoredPicture{
      .digest = picture.digest, .embedding = encoding->embedding, .scores = std::move(scores)};
}

std::string AsTable(const std::vector<Suggestion>& picks, const v1::Manifest& manifest) {
  int width = 0;
  for (const Suggestion& pick : picks) width = std::max(width, DisplayWidth(Printable(pick.path)));
  std::string text;
  for (const Suggestion& pick : picks) {
    absl::StrAppendFormat(&text, "%s  %s %.2f\n", Padded(Printable(pick.path), width),
                          Printable(manifest.labels(pick.label).name()), pick.score);
  }
  return text;
}

std::string AsJsonLines(const std::vector<Suggestion>& picks, const v1::Manifest& manifest) {
  using Json = nlohmann::ordered_json;
  std::string text;
  for (const Suggestion& pick : picks) {
    const Json json = {
        {"path", pick.path}, {"label", manifest.labels(pick.label).name()}, {"score", pick.score}};
    text += JsonLine(json) + '\n';
  }
  return text;
}

}  // namespace

absl::Status RunSuggest(const SuggestOptions& options) {
  RETURN_IF_ERROR(RequirePictures(options.paths));
  ASSIGN_OR_RETURN(const LocalModel local, FindModel(options.model, options.workshop.threads));
  ASSIGN_OR_RETURN(const auto model, OpenModel(local));
  ASSIGN_OR_RETURN(Shortlist shortlist,
                   Shortlist::For(model->manifest, options.only, options.count));
  ASSIGN_OR_RETURN(const Extractor extractor, Extractor::For(model));
  ASSIGN_OR_RETURN(const TrainingRecord record, InContext(local.name, LoadRecord(FolderOf(local))));
  ASSIGN_OR_RETURN(const auto workshop, Workshop::Open(options.workshop, /*needs_backbone=*/true));

  const absl::flat_hash_set<ImageDigest> learnt(record.images.begin(), record.images.end());
  const auto score = [&](const fs::path& path) {
    absl::StatusOr<ScoredPicture> picture = ScorePicture(path, workshop->cache, extractor, *model);
    if (picture.ok() || absl::IsInvalidArgument(picture.status())) return picture;
    // It is the cache's failure, or the backbone's.
    return absl::StatusOr<ScoredPicture>(Fatal(picture.status()));
  };
  int64_t known = 0;
  const auto offer = [&](const fs::path& path, const absl::StatusOr<ScoredPicture>& picture) {
    if (IsFatal(picture.status())) return picture.status();
    if (!picture.ok()) {
      Tell(absl::StrCat("left out: ", picture.status().message()));
    } else if (learnt.contains(picture->digest)) {
      ++known;
    } else {
      shortlist.Offer(path.native(), picture->embedding, picture->scores);
    }
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const PictureTally tally, ForEachPicture(options.paths, options.workshop.threads,
                                                            "reading", score, offer));
  if (tally.failed == tally.images) return Invalid("no image could be read");

  const std::vector<Suggestion> picks = shortlist.Pick();
  const auto format = options.format == AnnotateFormat::kJsonl ? AsJsonLines : AsTable;
  RETURN_IF_ERROR(Print(format(picks, model->manifest)));
  Tell(absl::StrCat("chose ", picks.size(), " of ", Counted(tally.images - tally.failed, "image"),
                    known > 0 ? absl::StrCat("; the model has already learnt from ", known) : ""));
  return absl::OkStatus();
}

}  // namespace tagbank
