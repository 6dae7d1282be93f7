#include "clients/cli/train.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_format.h"
#include "clients/cli/detector_sources.h"
#include "clients/cli/home.h"
#include "clients/cli/terminal.h"
#include "clients/cli/workshop.h"
#include "common/model_folder.h"
#include "common/status.h"
#include "common/yaml.h"
#include "services/reasoner/model_reasoner.h"
#include "services/training/extend/few_shot.h"
#include "services/training/extend/merge.h"
#include "services/training/pipeline/trainer.h"
#include "services/training/pipeline/usable.h"

namespace tagbank {
namespace {

absl::Status RequireMemory(const Dataset& dataset, const Extractor& extractor) {
  const std::vector<int> sizes = extractor.sizes();
  const double values = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  // A solver may hold a second copy.
  const double needed = 2 * sizeof(float) * values * static_cast<double>(dataset.images.size());
  const auto memory = static_cast<double>(AvailableMemory());
  if (needed <= memory) return absl::OkStatus();
  return Invalid(absl::StrFormat(
      "%d images of %.0f values need about %.0f GB, and this machine has %.0f; use the default "
      "features, or --detectors with fewer objects",
      dataset.images.size(), values, needed / 1e9, memory / 1e9));
}

// Also gives `trainer` the rules that the default model knows of the labels. Training on features
// that are not neural does without that model, which would need the backbone.
absl::StatusOr<FeatureSet> FeaturesFor(const TrainOptions& options, const Dataset& dataset,
                                       TrainerOptions& trainer) {
  const int threads = options.workshop.threads;
  const bool selective = IsSparse(options.classifier) || trainer.compression.enabled();
  std::vector<std::string> names = options.features;
  if (names.empty() && options.classifier == Classifier::kChi2Svm) {
    names = {std::string(kOpponentSift), std::string(kGist), std::string(kSharpness)};
  } else if (names.empty()) {
    // Sparsity is for reading few objects, and beside the embedding it would have little to say.
    if (!selective) names.emplace_back(kEmbedding);
    names.emplace_back(kObjectBank);
  }
  if (trainer.compression.enabled() && std::ranges::none_of(names, IsBank))
    return Invalid("only a bank can be compressed");
  BaseModels bases(threads);
  ASSIGN_OR_RETURN(std::vector<Detectors> features, FindDetectors(names, options.detectors, bases));
  for (Detectors& feature : features)
    feature.spec.set_chi2_map(options.classifier == Classifier::kChi2Svm);
  ASSIGN_OR_RETURN(FeatureSet set, ChooseFeatures(std::move(features)));
  if (std::ranges::none_of(names, IsNeural)) return set;

  ASSIGN_OR_RETURN(const BaseModel base, bases.Open(""));
  ASSIGN_OR_RETURN(trainer.rules.vocabulary, RulesOfVocabulary(*base.model, dataset.labels));
  if (selective) return set;
  RETURN_IF_ERROR(AddPriors(dataset.labels, *base.model, Embedder(threads), set));
  if (options.features.empty()) DropPyramid(set);
  return set;
}

absl::StatusOr<Trained> FromPictures(const TrainOptions& options, const Rules& rules) {
  ASSIGN_OR_RETURN(const Dataset dataset, OpenDataset(options.data, Purpose::kTraining));
  RETURN_IF_ERROR(RequireLearnable(dataset.truth));
  TrainerOptions trainer = {.classifier = options.classifier,
                            .compression = {.values_percent = options.keep_values_percent,
                                            .objects = options.keep_objects},
                            .single_label = !options.multi_label && IsSingleLabel(dataset.truth),
                            .rules = {.user = rules},
                            .smart_sampling = options.smart_sampling};
  RETURN_IF_ERROR(CheckOptions(trainer, dataset.images.size()));
  if (!options.rules.empty()) {
    RETURN_IF_ERROR(
        InContext(options.rules, CheckUserRules(rules, dataset.labels, trainer.single_label)));
  }
  ASSIGN_OR_RETURN(const FeatureSet features, FeaturesFor(options, dataset, trainer));
  ASSIGN_OR_RETURN(const Extractor extractor, features.MakeExtractor(options.fast ? Pass::kMerged : Pass::kFull));
  RETURN_IF_ERROR(RequireMemory(dataset, extractor));

  ASSIGN_OR_RETURN(const auto shop, Workshop::Open(options.workshop, extractor.needs_backbone()));
  ASSIGN_OR_RETURN(Examples examples,
                   LoadExamples(dataset, extractor, shop->cache, shop->pool, shop->reporter));
  return Train(std::move(examples), features, trainer, shop->pool, shop->reporter);
}

absl::StatusOr<Trained> FromFewPictures(const TrainOptions& options, const Model& base) {
  ASSIGN_OR_RETURN(const Dataset dataset, OpenDataset(options.data, Purpose::kTraining));
  ASSIGN_OR_RETURN(const Extractor extractor, FewShotExtractor(base));
  ASSIGN_OR_RETURN(const auto shop, Workshop::Open(options.workshop, extractor.needs_backbone()));
  ASSIGN_OR_RETURN(const Examples examples,
                   LoadExamples(dataset, extractor, shop->cache, shop->pool, shop->reporter));
  Trained trained;
  ASSIGN_OR_RETURN(trained.model, LearnFewShot(examples, base, shop->reporter));
  trained.record.images = examples.digests;
  return trained;
}

absl::StatusOr<Trained> FromWords(const TrainOptions& options) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(options.words, kMaxYamlBytes));
  ASSIGN_OR_RETURN(const Vocabulary vocabulary, InContext(options.words, ParseVocabulary(text)));
  Trained trained;
  ASSIGN_OR_RETURN(trained.model, BuildTextModel(vocabulary, Embedder(options.workshop.threads)));
  return trained;
}

absl::StatusOr<Trained> Extend(const TrainOptions& options) {
  ASSIGN_OR_RETURN(const BaseModel base, BaseModels(options.workshop.threads).Open(options.extend));
  ASSIGN_OR_RETURN(const TrainingRecord before, LoadRecord(base.folder));
  ASSIGN_OR_RETURN(Trained trained, options.words.empty() ? FromFewPictures(options, *base.model)
                                                          : FromWords(options));
  SetBackbone(trained.model, base.model->manifest.backbone().merge_tokens());
  TerminalReporter reporter;
  ASSIGN_OR_RETURN(trained.model, MergeModels(*base.model, trained.model, reporter));
  std::vector<ImageDigest>& images = trained.record.images;
  images.insert(images.end(), before.images.begin(), before.images.end());
  return trained;
}

// Models from words and extended ones have no out-of-fold scores, so rules are only added to them.
absl::StatusOr<Trained> WithoutMining(const TrainOptions& options, const Rules& added) {
  ASSIGN_OR_RETURN(Trained trained, options.extend.empty() ? FromWords(options) : Extend(options));
  if (options.rules.empty() && !added.mode) return trained;
  ASSIGN_OR_RETURN(const LabelIndex labels, LabelIndex::Of(trained.model.manifest));
  ASSIGN_OR_RETURN(const Rules own, ParseRules(trained.model.rules));
  const Rules rules = MergeRules(own, added);
  RETURN_IF_ERROR(InContext(options.rules, RuleGraph::Compile(rules, labels).status()));
  trained.model.rules = FormatRules(rules);
  return trained;
}

std::string Description(const TrainOptions& options) {
  const fs::path source = options.words.empty() ? options.data : options.words;
  // The name alone: the rest of the path is the user's business, and models get shared.
  const std::string name = Printable(LastName(source));
  if (!options.extend.empty()) {
    return absl::StrCat(Printable(LastName(options.extend)), ", extended with ", name);
  }
  return absl::StrCat(options.words.empty() ? "Trained on " : "Made from the words in ", name);
}

// How well it did out of fold.
std::string Verdict(const Trained& trained) {
  const v1::Manifest& manifest = trained.model.manifest;
  const TrainingRecord& record = trained.record;
  if (record.truth.size() == 0 || !manifest.labels(0).training().has_average_precision()) return "";
  double sum = 0;
  for (const v1::LabelSpec& label : manifest.labels()) sum += label.training().average_precision();
  return absl::StrFormat("; cross-validated mAP on %s: %.3f", Counted(record.truth.rows(), "image"),
                         sum / manifest.labels_size());
}

}  // namespace

absl::Status RunTrain(const TrainOptions& options) {
  if (options.data.empty() && options.words.empty()) return Invalid("give DATA, or --words FILE");
  RETURN_IF_ERROR(CheckModelDestination(options.out));
  ASSIGN_OR_RETURN(const Rules rules, UserRules(options.rules, options.reasoning));
  ASSIGN_OR_RETURN(Trained trained, options.extend.empty() && options.words.empty()
                                        ? FromPictures(options, rules)
                                        : WithoutMining(options, rules));
  Model& model = trained.model;
  SetBackbone(model, options.fast || model.manifest.backbone().merge_tokens());
  model.manifest.set_description(Description(options));
  RETURN_IF_ERROR(CheckRules(model));
  RETURN_IF_ERROR(SaveModel(model, options.out,
                            trained.record.images.empty() ? "" : SerializeRecord(trained.record)));
  Tell(absl::StrCat("wrote a model of ", Counted(model.manifest.labels_size(), "label"),
                    model.manifest.single_label() ? ", one to a picture," : "", " to ", options.out,
                    Verdict(trained)));
  return absl::OkStatus();
}

}  // namespace tagbank
