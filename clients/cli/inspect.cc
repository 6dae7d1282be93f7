#include "clients/cli/inspect.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/cli/client.h"
#include "clients/cli/home.h"
#include "clients/cli/inspect_figures.h"
#include "clients/cli/terminal.h"
#include "common/html.h"
#include "common/label_index.h"
#include "common/name_in.h"
#include "common/resources.h"
#include "common/rules.h"
#include "common/status.h"
#include "services/training/vocabulary.h"

namespace tagbank {
namespace {

// Up to this many labels are drawn without being named.
constexpr size_t kFewLabels = 30;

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
  const auto is_soft = [](const auto& rule) { return rule.soft.has_value(); };
  const auto count = [&](const auto& list, std::string_view noun) {
    const auto soft = std::ranges::count_if(list, is_soft);
    std::string counted = Counted(std::ssize(list), noun);
    if (soft > 0)
      absl::StrAppend(&counted, " (", std::ssize(list) - soft, " hard, ", soft, " soft)");
    return counted;
  };
  return absl::StrCat(count(rules->exclusive, "exclusive group"), ", ",
                      count(rules->implies, "implication"), "; mode ",
                      NameIn(ReasoningModeNames(), rules->mode.value_or(ReasoningMode::kJoint)));
}

// How much of a feature is computed and weighed.
std::string DescribeUse(const v1::FeatureSpec& spec, const FeatureBlock& block) {
  std::string text = Counted(std::ssize(block.columns), "value");
  if (IsBank(spec.name())) {
    std::set<int> objects;
    for (const int column : block.columns)
      objects.insert(BankValueAt(column, spec.windows_size()).object);
    absl::StrAppend(&text, " of ", Counted(std::ssize(objects), "object"));
  }
  return absl::StrCat(text, ", with ", Counted(block.weights.non_zeros(), "weight"));
}

std::string DescribeTraining(const v1::Manifest& manifest) {
  if (!manifest.has_training()) return "";
  const v1::Training& training = manifest.training();
  return absl::StrCat(training.classifier(), " on ", Counted(training.images(), "image"), ", ",
                      Counted(training.folds(), "fold"));
}

// Such as "; fusion embedding 0.7, text 0.3".
std::string DescribeByFeature(std::string_view title,
                              const google::protobuf::Map<std::string, float>& values) {
  if (values.empty()) return "";
  const auto format = [](std::string* out, const auto& entry) {
    absl::StrAppendFormat(out, "%s %.3g", entry.first, entry.second);
  };
  return absl::StrCat(
      "; ", title, " ",
      absl::StrJoin(std::map<std::string, float>(values.begin(), values.end()), ", ", format));
}

// `threshold` says whether to give the label's own.
std::string DescribeLabel(const v1::LabelSpec& label, bool threshold) {
  std::string text(label.name());
  if (!label.aliases().empty())
    absl::StrAppend(&text, " (", absl::StrJoin(label.aliases(), ", "), ")");
  if (threshold) absl::StrAppendFormat(&text, "; threshold %.2f", ThresholdOf(label));
  if (!label.has_training()) return text;
  const v1::LabelTraining& training = label.training();
  absl::StrAppend(&text, "; ", Counted(training.examples(), "example"));
  if (training.has_average_precision())
    absl::StrAppendFormat(&text, "; AP %.3f", training.average_precision());
  return absl::StrCat(text, DescribeByFeature("fusion", training.fusion()),
                      DescribeByFeature("penalty", training.penalties()));
}

std::vector<int> AllLabels(const v1::Manifest& manifest) {
  std::vector<int> labels(manifest.labels_size());
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

// Lists `labels`. `model` is null for a server's, whose weights do not travel.
std::string Describe(std::string_view name, std::string_view digest, const v1::Manifest& manifest,
                     std::string_view rules, const std::vector<int>& labels, const Model* model) {
  std::string text = absl::StrCat(
      Field("model", name), Field("description", manifest.description()),
      Field("format version", absl::StrCat(manifest.format_version())), Field("digest", digest),
      Field("backbone", manifest.backbone().name() +
                            (manifest.backbone().merge_tokens() ? ", merging tokens" : "")),
      Field("backbone digest", manifest.backbone().sha256()),
      Field("training", DescribeTraining(manifest)));
  for (int i = 0; i < manifest.features_size(); ++i) {
    text += Field("feature", DescribeFeature(manifest.features(i)));
    if (model != nullptr)
      text += Field("  reads", DescribeUse(manifest.features(i), model->blocks[i]));
  }
  text += Field("rules", DescribeRules(rules));
  text += Field("scores", manifest.single_label() ? "exactly one label a picture (softmax)"
                                                  : "each label on its own (sigmoid)");
  std::set<float> thresholds;
  for (const v1::LabelSpec& label : manifest.labels()) thresholds.insert(ThresholdOf(label));
  if (thresholds.size() == 1)
    text += Field("threshold", absl::StrFormat("%.2f", *thresholds.begin()));
  text += Field("labels", absl::StrCat(manifest.labels_size()));
  for (const int label : labels) {
    absl::StrAppend(&text, "  ",
                    Printable(DescribeLabel(manifest.labels(label), thresholds.size() > 1)), "\n");
  }
  return text;
}

// The labels that `only` names, each once; or all, if it is empty.
absl::StatusOr<std::vector<int>> ChooseLabels(const v1::Manifest& manifest,
                                              const std::vector<std::string>& only) {
  if (only.empty()) return AllLabels(manifest);
  ASSIGN_OR_RETURN(const LabelIndex index, LabelIndex::Of(manifest));
  std::vector<int> labels;
  for (const std::string& name : only) {
    ASSIGN_OR_RETURN(const int label, index.Require(name));
    if (std::ranges::count(labels, label) == 0) labels.push_back(label);
  }
  return labels;
}

absl::Status InspectLocal(const InspectOptions& options) {
  if (!options.report.empty()) RETURN_IF_ERROR(CheckHtmlPath(options.report));
  ASSIGN_OR_RETURN(const LocalModel local, FindModel(options.model, AvailableCores()));
  ASSIGN_OR_RETURN(const auto model, OpenModel(local));
  ASSIGN_OR_RETURN(const std::vector<int> labels, ChooseLabels(model->manifest, options.only));
  const bool has_bank =
      std::ranges::any_of(model->manifest.features(), IsBank, &v1::FeatureSpec::name);
  const bool too_many = options.only.empty() && labels.size() > kFewLabels;
  const std::string summary =
      Describe(local.name, model->digest, model->manifest, model->rules, labels, model.get());
  if (!has_bank || too_many) {
    const std::string_view why =
        has_bank ? "the model has many labels; name those to draw with --only LABEL,..."
                 : "the model has no object bank, so there are no objects to draw";
    if (!options.report.empty()) return Invalid(why);
    RETURN_IF_ERROR(Print(summary));
    if (has_bank || !options.only.empty()) Tell(why);
    return absl::OkStatus();
  }
  if (options.report.empty()) return Print(summary + FiguresText(*model, labels));
  RETURN_IF_ERROR(WriteHtml(options.report, FiguresPage(local.name, summary, *model, labels)));
  return Print(summary);
}

absl::Status InspectServer(const InspectOptions& options) {
  ASSIGN_OR_RETURN(const Client client, Client::Of(options.server, options.security));
  if (!options.model.empty()) {
    v1::Settings settings;
    settings.set_model(Printable(options.model));
    RETURN_IF_ERROR(client.Check(settings));
  }
  ASSIGN_OR_RETURN(const v1::ListModelsResponse listed, client.ListModels());
  std::vector<std::string> descriptions;
  for (const v1::ModelInfo& model : listed.models()) {
    if (options.model.empty() || options.model == model.name()) {
      descriptions.push_back(Describe(model.name(), model.digest(), model.manifest(), model.rules(),
                                      AllLabels(model.manifest()), nullptr));
    }
  }
  if (descriptions.empty()) return absl::NotFoundError(options.server + " has no models");
  return Print(absl::StrJoin(descriptions, "\n"));
}

}  // namespace

absl::Status RunInspect(const InspectOptions& options) {
  if (options.vocabulary) return Print(DefaultVocabulary());
  return options.server.empty() ? InspectLocal(options) : InspectServer(options);
}

}  // namespace tagbank
