#include "clients/cli/annotate.h"

#include <functional>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "clients/cli/client.h"
#include "clients/cli/each_picture.h"
#include "clients/cli/home.h"
#include "clients/cli/server.h"
#include "clients/cli/table.h"
#include "clients/cli/terminal.h"
#include "common/rpc.h"
#include "services/gateway/json.h"

namespace tagbank {
namespace {

using Annotation = absl::StatusOr<v1::AnnotateResponse>;
using Formatter = std::function<std::string(std::string_view path, const Annotation&)>;

constexpr int kRemoteCalls = 16;

Formatter FormatterFor(AnnotateFormat format) {
  if (format == AnnotateFormat::kJsonl) {
    return [](std::string_view path, const Annotation& annotation) {
      return AnnotationJson(annotation, path) + '\n';
    };
  }
  return std::bind_front(&Table::Row, Table(TableStyle::ForStdout()));
}

// Protobuf cannot send text that is not UTF-8. Escaped, a model's name is unknown like any other,
// but a label would be scored by its escapes.
absl::StatusOr<v1::Settings> SettingsFor(const AnnotateOptions& options, const std::string& model) {
  v1::Settings settings;
  settings.set_model(Printable(model));
  for (const std::string& label : options.only) {
    const std::string_view name = absl::StripAsciiWhitespace(label);
    if (Printable(name) != name) {
      return Invalid("the label \"", name, "\" has control characters or is not UTF-8");
    }
    settings.add_only(name);
  }
  settings.set_all(options.all);
  settings.set_explain(options.explain);
  return settings;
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

absl::Status AnnotateAll(const AnnotateOptions& options, const Client& client,
                         const std::string& model, int calls) {
  ASSIGN_OR_RETURN(const v1::Settings settings, SettingsFor(options, model));
  RETURN_IF_ERROR(client.Check(settings));

  const auto annotate = [&](const fs::path& path) -> Annotation {
    v1::AnnotateRequest request;
    ASSIGN_OR_RETURN(*request.mutable_image(), ReadFile(path, kMaxImageBytes));
    *request.mutable_settings() = settings;
    return client.Annotate(request);
  };
  const Formatter format = FormatterFor(options.format);
  bool told = false;
  const auto print = [&](const fs::path& path, const Annotation& annotation) {
    if (Client::IsFatal(annotation.status())) return annotation.status();
    // Every answer lists the same typed labels.
    if (annotation.ok() && !std::exchange(told, true)) TellOfSlips(*annotation);
    return Print(format(path.native(), annotation));
  };
  ASSIGN_OR_RETURN(const Tally tally,
                   ForEachPicture(options.paths, calls, "annotating", annotate, print));
  if (tally.failed == 0) return absl::OkStatus();
  return Invalid(tally.failed, " of ", Counted(tally.images, "image"), " failed");
}

}  // namespace

absl::Status RunAnnotate(const AnnotateOptions& options) {
  RETURN_IF_ERROR(RequirePictures(options.paths));
  if (!options.server.empty()) {
    return AnnotateAll(options, Client(options.server), options.model,
                       options.threads.value_or(kRemoteCalls));
  }
  ServerOptions services;
  services.threads = options.threads.value_or(AvailableCores());
  ASSIGN_OR_RETURN(services.precision, ResolvePrecision(options.precision));
  ASSIGN_OR_RETURN(const LocalModel model, FindModel(options.model, services.threads));
  services.models = model.locations;
  RETURN_IF_ERROR(EnsureBackbone());
  ASSIGN_OR_RETURN(const auto server, Server::Start(services));
  // Each worker has a call waiting for it while others read their files and cross the hops.
  return AnnotateAll(options, Client(server->channel()), model.name, 2 * services.threads);
}

}  // namespace tagbank
