#include "clients/cli/inspect.h"

#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/cli/client.h"
#include "clients/cli/home.h"
#include "clients/cli/terminal.h"
#include "common/rules.h"
#include "common/status.h"
#include "common/worker_pool.h"
#include "services/training/vocabulary.h"

namespace tagbank {
namespace {

std::string Field(std::string_view key, std::string_view value) {
  return value.empty() ? ""
                       : absl::StrFormat("%-17s%s\n", absl::StrCat(key, ":"), Printable(value));
}

std::string DescribeFeature(const v1::FeatureSpec& spec) {
  std::string text(spec.name());
  if (const absl::StatusOr<int> size = FeatureSize(spec); size.ok()) {
    absl::StrAppend(&text, ", ", Counted(*size, "value"));
  }
  if (!spec.objects().empty()) {
    absl::StrAppend(&text, ": ", Counted(spec.objects_size(), "detector"), ", windows of ",
                    absl::StrJoin(spec.windows(), ", "), " patches");
  }
  return text;
}

std::string DescribeRules(std::string_view text) {
  const absl::StatusOr<Rules> rules = ParseRules(text);
  if (!rules.ok()) return absl::StrCat("unusable: ", rules.status().message());
  return absl::StrCat(Counted(std::ssize(rules->exclusive), "exclusive group"), ", ",
                      Counted(std::ssize(rules->implies), "implication"));
}

// `rules` is empty for a server's model, whose rules do not travel.
std::string Describe(std::string_view name, std::string_view digest, const v1::Manifest& manifest,
                     std::string_view rules) {
  std::string text =
      absl::StrCat(Field("model", name), Field("description", manifest.description()),
                   Field("format version", absl::StrCat(manifest.format_version())),
                   Field("digest", digest), Field("backbone", manifest.backbone().name()),
                   Field("backbone digest", manifest.backbone().sha256()));
  for (const v1::FeatureSpec& spec : manifest.features()) {
    text += Field("feature", DescribeFeature(spec));
  }
  absl::StrAppend(&text, Field("rules", rules),
                  Field("labels", absl::StrCat(manifest.labels_size())));
  for (const v1::LabelSpec& label : manifest.labels()) {
    const std::string aliases = label.aliases().empty()
                                    ? ""
                                    : absl::StrCat(" (", absl::StrJoin(label.aliases(), ", "), ")");
    absl::StrAppend(&text, "  ", Printable(absl::StrCat(label.name(), aliases)), "\n");
  }
  return text;
}

absl::Status InspectServer(const InspectOptions& options) {
  const Client client(options.server);
  if (!options.model.empty()) {
    v1::Settings settings;
    settings.set_model(Printable(options.model));
    RETURN_IF_ERROR(client.Check(settings));
  }
  ASSIGN_OR_RETURN(const v1::ListModelsResponse listed, client.ListModels());
  std::vector<std::string> descriptions;
  for (const v1::ModelInfo& model : listed.models()) {
    if (options.model.empty() || options.model == model.name()) {
      descriptions.push_back(Describe(model.name(), model.digest(), model.manifest(), ""));
    }
  }
  if (descriptions.empty()) return absl::NotFoundError(options.server + " has no models");
  return Print(absl::StrJoin(descriptions, "\n"));
}

}  // namespace

absl::Status RunInspect(const InspectOptions& options) {
  if (options.vocabulary) return Print(DefaultVocabulary());
  if (!options.server.empty()) return InspectServer(options);
  ASSIGN_OR_RETURN(const LocalModel local, FindModel(options.model, AvailableCores()));
  ASSIGN_OR_RETURN(const auto model, OpenModel(local));
  return Print(Describe(local.name, model->digest, model->manifest, DescribeRules(model->rules)));
}

}  // namespace tagbank
