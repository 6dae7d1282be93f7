#include "clients/cli/annotate.h"

#include <glib.h>

#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "clients/cli/client.h"
#include "clients/cli/destination.h"
#include "clients/cli/each_picture.h"
#include "clients/cli/fatal.h"
#include "clients/cli/home.h"
#include "clients/cli/patience.h"
#include "clients/cli/server.h"
#include "clients/cli/terminal.h"
#include "common/image_limits.h"
#include "common/model_folder.h"
#include "common/yaml.h"
#include "services/training/examples/feature_cache.h"

namespace tagbank {
namespace {

constexpr int kRemoteCalls = 16;

struct Answer {
  v1::AnnotateResponse annotation;
  std::string stamp;
};

v1::ReasoningMode ToProto(ReasoningMode mode) {
  switch (mode) {
    case ReasoningMode::kJoint:
      return v1::REASONING_MODE_JOINT;
    case ReasoningMode::kNone:
      return v1::REASONING_MODE_NONE;
    case ReasoningMode::kPaper2010:
      return v1::REASONING_MODE_PAPER_2010;
    case ReasoningMode::kPaper2011:
      return v1::REASONING_MODE_PAPER_2011;
  }
  return v1::REASONING_MODE_UNSPECIFIED;
}

// Protobuf cannot send text that is not UTF-8. Escaped, a model's name is unknown like any other,
// but a label would be scored by its escapes.
absl::StatusOr<std::string> LabelName(std::string_view label) {
  std::string name(absl::StripAsciiWhitespace(label));
  if (Printable(name) == name) return name;
  return Invalid("the label \"", name, "\" has control characters or is not UTF-8");
}

absl::StatusOr<std::string> RulesText(const std::string& path) {
  if (path.empty()) return "";
  ASSIGN_OR_RETURN(std::string text, ReadFile(path, kMaxYamlBytes));
  if (g_utf8_validate_len(text.data(), text.size(), nullptr) != 0) return text;
  return Invalid(path, " is not UTF-8 text; save it as UTF-8");
}

absl::StatusOr<v1::Settings> SettingsFor(const AnnotateOptions& options) {
  v1::Settings settings;
  for (const std::string& label : options.only) {
    ASSIGN_OR_RETURN(*settings.add_only(), LabelName(label));
  }
  for (const bool present : {true, false}) {
    for (const std::string& label : present ? options.present : options.absent) {
      ASSIGN_OR_RETURN(const std::string name, LabelName(label));
      if (settings.mutable_known()->try_emplace(name, present).first->second != present) {
        return Invalid("\"", name, "\" is given as both --present and --absent");
      }
    }
  }
  ASSIGN_OR_RETURN(*settings.mutable_rules(), RulesText(options.rules));
  if (options.reasoning) settings.set_reasoning(ToProto(*options.reasoning));
  settings.set_max_labels(options.max_labels);
  settings.set_all(options.all);
  settings.set_explain(options.explain);
  return settings;
}

// The server knows the rules only by their field's name.
absl::Status NamingFile(const std::string& rules, const absl::Status& status) {
  std::string_view cause = status.message();
  return absl::ConsumePrefix(&cause, "rules: ") ? Invalid(rules, ": ", cause) : status;
}

void TellOfSlips(const v1::AnnotateResponse& annotation) {
  std::set<std::string_view> told;
  for (const v1::Label& label : annotation.labels()) {
    if (label.near_labels().empty() || !told.insert(label.name()).second) continue;
    Tell(absl::StrCat("the model lacks \"", label.name(),
                      "\", so it is scored as plain text; did you mean \"",
                      absl::StrJoin(label.near_labels(), "\" or \""), "\"?"));
  }
}

absl::StatusOr<v1::ModelInfo> InfoOf(const std::string& name, const Client& client,
                                     Patience& patience) {
  ASSIGN_OR_RETURN(v1::ListModelsResponse list, patience.Try([&] { return client.ListModels(); }));
  for (v1::ModelInfo& model : *list.mutable_models()) {
    if (model.name() == name) return std::move(model);
  }
  return absl::NotFoundError(absl::StrCat("the server does not list the model \"", name, "\""));
}

absl::Status Conclude(const AnnotateOptions& options, const PictureTally& tally) {
  if (!options.out.empty()) {
    Tell(absl::StrCat(options.out, ": ", tally.images - tally.failed, " annotated, ",
                      tally.done_before, " done before, ", tally.failed, " failed"));
  }
  return tally.Verdict(options.skip_broken);
}

absl::Status AnnotateAll(const AnnotateOptions& options, const v1::Settings& settings,
                         const Client& client, int calls) {
  Patience patience;
  RETURN_IF_ERROR(NamingFile(options.rules, patience.Try([&] { return client.Check(settings); })));
  const auto find_model = [&] { return InfoOf(ModelName(settings.model()), client, patience); };
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(options, settings, find_model));

  const auto annotate = [&](const fs::path& path) -> absl::StatusOr<Answer> {
    Answer answer = {.annotation = {}, .stamp = StampOf(path)};
    v1::AnnotateRequest request;
    ASSIGN_OR_RETURN(*request.mutable_image(), ReadFile(path, kMaxImageBytes));
    *request.mutable_settings() = settings;
    ASSIGN_OR_RETURN(answer.annotation, patience.Try([&] { return client.Annotate(request); }));
    RETURN_IF_ERROR(destination.WriteSidecar(path, answer.annotation));
    return answer;
  };
  bool told = false;
  const auto write = [&](const fs::path& path, const absl::StatusOr<Answer>& answer) {
    if (IsFatal(answer.status())) return answer.status();
    if (!answer.ok()) return destination.Write(path, "", answer.status());
    // Every answer lists the same typed labels.
    if (!std::exchange(told, true)) TellOfSlips(answer->annotation);
    return destination.Write(path, answer->stamp, answer->annotation);
  };
  const auto take = [&](const fs::path& path, const absl::StatusOr<Answer>& answer) {
    absl::Status status = write(path, answer);
    if (!status.ok()) patience.GiveUp();
    return status;
  };
  const PictureChoice choice = {.shard = options.shard, .is_done = [&](const fs::path& path) {
                                  return destination.WasDone(path);
                                }};
  const absl::StatusOr<PictureTally> tally =
      ForEachPicture(options.paths, calls, "annotating", annotate, take, choice);
  RETURN_IF_ERROR(destination.Flush());
  RETURN_IF_ERROR(tally.status());
  return Conclude(options, *tally);
}

// A model that does not load is left for the first call to complain of.
bool UsesBackbone(const LocalModel& model) {
  const absl::StatusOr<v1::Manifest> manifest = LoadManifest(FolderOf(model));
  return manifest.ok() && NeedsBackbone(*manifest);
}

}  // namespace

absl::Status RunAnnotate(const AnnotateOptions& options) {
  RETURN_IF_ERROR(FormatOf(options).status());
  RETURN_IF_ERROR(RequirePictures(options.paths));
  ASSIGN_OR_RETURN(v1::Settings settings, SettingsFor(options));
  if (!options.server.empty()) {
    settings.set_model(Printable(options.model));
    ASSIGN_OR_RETURN(const Client client, Client::Of(options.server, options.security));
    return AnnotateAll(options, settings, client, options.threads.value_or(kRemoteCalls));
  }
  ServerOptions services;
  services.threads = options.threads.value_or(AvailableCores());
  services.queue = INT32_MAX;
  services.feature_cache = options.default_cache ? DefaultCacheFolder().string() : options.cache;
  ASSIGN_OR_RETURN(services.precision, ResolvePrecision(options.precision));
  ASSIGN_OR_RETURN(const LocalModel model, FindModel(options.model, services.threads));
  settings.set_model(model.name);
  // A name in `only` may have to be scored from its text.
  if (model.name == kDefaultModel || !options.only.empty() || UsesBackbone(model))
    RETURN_IF_ERROR(EnsureBackbone());
  ASSIGN_OR_RETURN(const auto server, Server::Start(services, model.locations));
  // Each worker has a call waiting for it while others read their files and cross the hops.
  return AnnotateAll(options, settings, Client(server->channel()), 2 * services.threads);
}

}  // namespace tagbank
