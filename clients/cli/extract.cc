#include "clients/cli/extract.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "clients/cli/detector_sources.h"
#include "clients/cli/each_picture.h"
#include "clients/cli/home.h"
#include "clients/cli/npy.h"
#include "clients/cli/rows.h"
#include "clients/cli/terminal.h"
#include "common/image_limits.h"
#include "services/features/backbone/files.h"
#include "services/features/extractor.h"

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
  BaseModels bases(options.threads);
  ASSIGN_OR_RETURN(const auto features, FindDetectors(options.features, options.detectors, bases));
  Extractor extractor;
  for (const auto& [spec, filters] : features) RETURN_IF_ERROR(extractor.Add(spec, filters));
  return extractor;
}

Row ExtractRow(const fs::path& path, const Backbone& backbone, const Extractor& extractor) {
  ASSIGN_OR_RETURN(const std::string image, ReadFile(path, kMaxImageBytes));
  Subject subject(image, backbone);
  ASSIGN_OR_RETURN(const auto vectors, InContext(path.native(), extractor.Extract(subject)));
  std::vector<float> row;
  for (const std::vector<float>& values : vectors) {
    row.insert(row.end(), values.begin(), values.end());
  }
  return row;
}

absl::Status CheckListDestination(const fs::path& list) {
  std::error_code error;
  if (!fs::exists(list, error) || fs::file_size(list, error) == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto old, MappedFile::Open(list));
  const std::string_view line = old->bytes().substr(0, old->bytes().find('\n'));
  // A row of `annotate` starts so too, but ends with a list or an object.
  if (line.starts_with(R"({"path":")") && line.ends_with(R"("})")) return absl::OkStatus();
  return Invalid(list.string(), " is not a list of paths and would be lost; choose another name");
}

}  // namespace

absl::Status RunExtract(const ExtractOptions& options) {
  RETURN_IF_ERROR(RequirePictures(options.paths));
  ASSIGN_OR_RETURN(const Precision precision, ResolvePrecision(options.precision));
  const fs::path list = options.out + ".jsonl";
  RETURN_IF_ERROR(CheckListDestination(list));
  ASSIGN_OR_RETURN(const auto out, NpyWriter::Create(options.out));
  RemoveOnSignals(out->scratch().c_str());
  const absl::Cleanup forget = [] { unfinished_file = nullptr; };
  ASSIGN_OR_RETURN(const Extractor extractor, ExtractorFor(options));
  const Backbone backbone(BackboneFolder(), precision);
  if (extractor.needs_backbone()) {
    RETURN_IF_ERROR(EnsureBackbone());
    RETURN_IF_ERROR(backbone.Preload());
  }

  const auto extract = [&](const fs::path& path) { return ExtractRow(path, backbone, extractor); };
  std::string paths;
  const auto write = [&](const fs::path& path, const Row& row) {
    if (!row.ok()) {
      Tell(row.status().message());
      return absl::OkStatus();
    }
    paths += JsonRowOf(path.native());
    return out->AddRow(*row);
  };
  ASSIGN_OR_RETURN(const PictureTally tally,
                   ForEachPicture(options.paths, options.threads, "extracting", extract, write,
                                  {.shard = options.shard}));
  if (const absl::Status verdict = tally.Verdict(options.skip_broken); !verdict.ok()) {
    return Invalid(verdict.message(), ", so ", options.out, " was not written");
  }
  // An earlier list must never stand beside the new rows.
  std::error_code ignored;
  fs::remove(list, ignored);
  const std::vector<int> sizes = extractor.sizes();
  const int columns = std::reduce(sizes.begin(), sizes.end());
  RETURN_IF_ERROR(out->Finish(columns));
  RETURN_IF_ERROR(WriteFile(list, paths));
  Tell(absl::StrCat("wrote ", Counted(tally.images - tally.failed, "row"), " of ", columns,
                    " values to ", options.out));
  return absl::OkStatus();
}

}  // namespace tagbank
