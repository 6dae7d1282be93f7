#include "clients/cli/extract.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "clients/cli/each_picture.h"
#include "clients/cli/home.h"
#include "clients/cli/npy.h"
#include "clients/cli/terminal.h"
#include "common/image_limits.h"
#include "services/features/backbone/files.h"
#include "services/training/pipeline/feature_set.h"

namespace tagbank {
namespace {

using Row = absl::StatusOr<std::vector<float>>;

std::atomic<const char*> unfinished_file = nullptr;

// The unfinished file is hidden and may be gigabytes, so Ctrl-C must not leave it behind.
void RemoveOnSignals(const char* file) {
  unfinished_file = file;
  const auto remove_and_end = [](int signal) {
    if (const char* path = unfinished_file) unlink(path);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  };
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, remove_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);  // nohup
  }
}

absl::StatusOr<Extractor> ExtractorFor(const ExtractOptions& options) {
  auto detectors = std::make_shared<const Model>();
  if (std::ranges::count(options.features, kObjectBank) > 0) {
    ASSIGN_OR_RETURN(const LocalModel local, FindModel(options.model, options.threads));
    ASSIGN_OR_RETURN(detectors, OpenModel(local));
    RETURN_IF_ERROR(Extractor::For(detectors).status());  // They must suit our backbone.
  }
  ASSIGN_OR_RETURN(const FeatureSet features, ChooseFeatures(options.features, *detectors));
  return features.MakeExtractor();
}

Row ExtractRow(const fs::path& path, const Backbone& backbone, const Extractor& extractor) {
  ASSIGN_OR_RETURN(const std::string image, ReadFile(path, kMaxImageBytes));
  ASSIGN_OR_RETURN(const EncodedPicture picture,
                   InContext(path.native(), EncodePicture(image, backbone)));
  std::vector<float> row;
  for (const std::vector<float>& values : extractor.Extract(picture.encoding)) {
    row.insert(row.end(), values.begin(), values.end());
  }
  return row;
}

}  // namespace

absl::Status RunExtract(const ExtractOptions& options) {
  RETURN_IF_ERROR(RequirePictures(options.paths));
  ASSIGN_OR_RETURN(const Precision precision, ResolvePrecision(options.precision));
  ASSIGN_OR_RETURN(const auto out, NpyWriter::Create(options.out));
  RemoveOnSignals(out->scratch().c_str());
  const absl::Cleanup forget = [] { unfinished_file = nullptr; };
  ASSIGN_OR_RETURN(const Extractor extractor, ExtractorFor(options));
  RETURN_IF_ERROR(EnsureBackbone());
  const Backbone backbone(BackboneFolder(), precision);
  RETURN_IF_ERROR(backbone.Preload());

  const auto extract = [&](const fs::path& path) { return ExtractRow(path, backbone, extractor); };
  const auto write = [&](const fs::path& /*path*/, const Row& row) {
    if (row.ok()) return out->AddRow(*row);
    Tell(row.status().message());
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const Tally tally,
                   ForEachPicture(options.paths, options.threads, "extracting", extract, write));
  if (tally.failed > 0) {
    return Invalid(tally.failed, " of ", Counted(tally.images, "image"), " failed, so ",
                   options.out, " was not written");
  }
  RETURN_IF_ERROR(out->Finish());
  Tell(absl::StrCat("wrote ", Counted(tally.images, "row"), " of ", out->columns(), " values to ",
                    options.out));
  return absl::OkStatus();
}

}  // namespace tagbank
