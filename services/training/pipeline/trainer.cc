#include "services/training/pipeline/trainer.h"

#include <algorithm>
#include <cmath>

#include "absl/log/log.h"
#include "absl/strings/str_format.h"
#include "common/product.h"
#include "common/rules.h"
#include "common/status.h"
#include "services/classifier/solvers/kernel_svm.h"
#include "services/classifier/solvers/ridge.h"
#include "services/classifier/solvers/sparse/sparse_fit.h"
#include "services/training/evaluation/measures.h"
#include "services/training/pipeline/folds.h"
#include "services/training/pipeline/fusion.h"
#include "services/training/pipeline/usable.h"

namespace tagbank {
namespace {

// One opinion on every label: a feature's classifiers, or those made from the labels' names.
struct Source {
  std::string name;
  // By the index of the block whose standardised values they weigh.
  std::map<int, Matrix> weights;
  Vector bias;
  std::vector<float> penalties{};
};

LinearFit Fit(Classifier classifier, const LinearProblem& problem) {
  switch (classifier) {
    case Classifier::kLr:
      return FitRidge(Loss::kLogistic, problem);
    case Classifier::kSvm:
      return FitRidge(Loss::kSquaredHinge, problem);
    case Classifier::kLr1:
      return FitSparse(Sparsity::kValues, problem);
    case Classifier::kLrg:
      return FitSparse(Sparsity::kGroups, problem);
    case Classifier::kLrg1:
      return FitSparse(Sparsity::kBoth, problem);
    case Classifier::kChi2Svm:
      LOG(FATAL) << "chi2-svm is not fitted block by block";
    case Classifier::kLrgSoftmax:
      break;
  }
  return FitGroupSoftmax(problem);
}

// Each feature's weight in the sum of kernels; they add up to 1. With equal weights, a short
// feature would put as much variance in its few directions as a long one spreads over thousands.
Eigen::ArrayXd KernelWeights(const FeatureSet& set) {
  Eigen::ArrayXd weights(set.features.size());
  for (int i = 0; i < weights.size(); ++i) weights[i] = std::sqrt(set.features[i].columns.size());
  return weights / weights.sum();
}

class Trainer {
 public:
  Trainer(Examples examples, const TrainerOptions& options, WorkerPool& pool, Reporter& reporter)
      : examples_(std::move(examples)),
        options_(options),
        pool_(pool),
        reporter_(reporter),
        labels_(static_cast<int>(examples_.labels.size())),
        folds_(DealFolds(examples_.truth, examples_.digests)) {}

  Trained Run(const FeatureSet& set, const Rules& settled) {
    if (options_.classifier == Classifier::kChi2Svm) {
      AddKernelClassifiers(set);
    } else {
      for (size_t i = 0; i < set.features.size(); ++i) {
        blocks_.emplace_back(set.features[i], std::move(examples_.features[i]));
        AddClassifiers(static_cast<int>(i));
      }
    }
    const Eigen::Index classifiers = std::ssize(sources_);
    if (!set.priors.empty()) AddPriors(set);
    const Fusion fusion = Fuse(classifiers);
    Trained trained;
    trained.record.out_of_fold = fusion.Logits(decisions_);
    for (auto row : trained.record.out_of_fold.rowwise()) {
      ToProbabilities(options_.single_label, absl::MakeSpan(row.data(), row.size()));
    }
    const LearntRules learnt = Reason(settled, trained.record.out_of_fold);
    trained.model.rules = FormatRules(learnt.rules);
    Describe(fusion, learnt.scores, trained.model);
    Assemble(fusion, trained.model);
    trained.record.images = std::move(examples_.digests);
    trained.record.truth = std::move(examples_.truth);
    return trained;
  }

 private:
  Classifier FinalClassifier() const {
    return options_.compression.enabled() ? Classifier::kLr : options_.classifier;
  }

  LinearFit FitBlock(const Block& block, Classifier classifier, std::string_view verb) {
    reporter_.Begin(absl::StrCat(verb, " on ", block.feature().spec.name()), "labels", labels_);
    const std::vector<int> groups = block.GroupStarts();
    return Fit(classifier, {.features = block.values(),
                            .group_starts = groups,
                            .truth = examples_.truth,
                            .folds = folds_.of_image,
                            .fold_count = folds_.count,
                            .pool = pool_,
                            .label_done = [this] { reporter_.Advance(); }});
  }

  void AddClassifiers(int index) {
    Block& block = blocks_[index];
    if (options_.compression.enabled() && !block.feature().spec.objects().empty()) {
      block.Compress(FitBlock(block, options_.classifier, "ranking").weights, options_.compression);
    }
    LinearFit fit = FitBlock(block, FinalClassifier(), "training");
    decisions_.push_back(std::move(fit.out_of_fold));
    sources_.push_back({.name = block.feature().spec.name(),
                        .weights = {{index, std::move(fit.weights)}},
                        .bias = std::move(fit.bias),
                        .penalties = std::move(fit.penalties)});
  }

  void AddKernelClassifiers(const FeatureSet& set) {
    const Eigen::ArrayXd kernel_weights = KernelWeights(set);
    Source& source = sources_.emplace_back();
    std::vector<const Matrix*> values;
    blocks_.reserve(set.features.size());  // `values` points into them.
    for (int i = 0; i < kernel_weights.size(); ++i) {
      blocks_.emplace_back(set.features[i], std::move(examples_.features[i]), kernel_weights[i]);
      values.push_back(&blocks_.back().values());
      absl::StrAppend(&source.name, i == 0 ? "" : "+", set.features[i].spec.name());
    }
    reporter_.Begin(absl::StrCat("training on ", source.name), "labels", labels_);
    KernelFit fit = FitKernelSvm({.blocks = values,
                                  .truth = examples_.truth,
                                  .folds = folds_.of_image,
                                  .fold_count = folds_.count,
                                  .pool = pool_,
                                  .label_done = [this] { reporter_.Advance(); },
                                  .smart_sampling = options_.smart_sampling});
    if (options_.smart_sampling) {
      reporter_.Note(
          absl::StrFormat("Smart Sampling kept %.0f%% of the examples, and needed the kernel of "
                          "%.0f%% of the images",
                          100 * fit.examples_used, 100 * fit.rows_computed));
    }
    if (fit.unconverged > 0) {
      reporter_.Note(absl::StrFormat("the SVM stopped short of its optimum for %d of %d labels",
                                     fit.unconverged, labels_));
    }
    Eigen::Index first = 0;
    for (int i = 0; i < std::ssize(values); ++i) {
      source.weights[i] = fit.linear.weights.middleCols(first, values[i]->cols());
      first += values[i]->cols();
    }
    source.bias = std::move(fit.linear.bias);
    source.penalties = std::move(fit.linear.penalties);
    decisions_.push_back(std::move(fit.linear.out_of_fold));
  }

  // A prior has seen none of the images, so its decisions count as out of fold. Fusion fits a bias.
  void AddPriors(const FeatureSet& set) {
    const int embedding = set.Find(kEmbedding);
    const int bank = set.Find(kObjectBank);
    const std::vector<int32_t>& columns = set.features[bank].columns;
    Source source = {.name = "text", .weights = {}, .bias = Vector::Zero(labels_)};
    source.weights[embedding].resize(labels_, kEmbeddingSize);
    source.weights[bank].setZero(labels_, std::ssize(columns));
    for (int label = 0; label < labels_; ++label) {
      const NamePrior& prior =
          *std::ranges::find(set.priors, examples_.labels[label], &NamePrior::label);
      source.weights[embedding].row(label) = prior.head.embedding_weights;
      const int scales = static_cast<int>(prior.head.window_weights.size());
      for (int scale = 0; scale < scales; ++scale) {
        const int column = BankColumn({.object = prior.object, .scale = scale, .cell = 0}, scales);
        source.weights[bank](label, std::ranges::lower_bound(columns, column) - columns.begin()) =
            prior.head.window_weights[scale];
      }
    }
    Matrix& decisions = decisions_.emplace_back(Matrix::Zero(examples_.truth.rows(), labels_));
    for (auto& [index, weights] : source.weights) {
      weights *= blocks_[index].deviations().asDiagonal();
      decisions += MultiplyRows(blocks_[index].values(), weights);
    }
    sources_.push_back(std::move(source));
  }

  // The first `classifiers` sources are learnt from the images.
  Fusion Fuse(Eigen::Index classifiers) {
    // The features share one classifier's say, and the name has a third of that. An SVM's margin of
    // 1 is worth about 3 in a logit.
    const float whole = IsSvm(FinalClassifier()) ? 3 : 1;
    Vector usual = Vector::Constant(std::ssize(sources_), 0.3F);
    usual.head(classifiers).setConstant(whole / static_cast<float>(classifiers));
    Fusion fusion = {.weights = usual.transpose().replicate(labels_, 1),
                     .bias = Vector::Zero(labels_)};
    // A softmax's logits mean nothing one by one.
    if (FinalClassifier() != Classifier::kLrgSoftmax) {
      fusion = FitFusion(decisions_, examples_.truth, usual, pool_);
    }
    if (options_.single_label) {
      const float sharpness = FitSharpness(fusion.Logits(decisions_), examples_.truth);
      fusion.weights *= sharpness;
      fusion.bias *= sharpness;
    }
    return fusion;
  }

  LearntRules Reason(const Rules& settled, const Matrix& scores) {
    // A softmax already obeys its one group.
    if (options_.single_label) return {.rules = settled, .scores = scores};
    const Evidence evidence = {.scores = scores,
                               .truth = examples_.truth,
                               .folds = folds_.of_image,
                               .counts = Vector::Ones(scores.rows())};
    return LearnRules(settled, examples_.labels, evidence, pool_, reporter_);
  }

  void Describe(const Fusion& fusion, const Matrix& scores, Model& model) const {
    v1::Manifest& manifest = model.manifest;
    manifest.set_single_label(options_.single_label);
    v1::Training& training = *manifest.mutable_training();
    for (const auto& [name, classifier] : ClassifierNames()) {
      if (classifier == options_.classifier) training.set_classifier(name);
    }
    training.set_images(examples_.images.size());
    training.set_folds(folds_.count);
    const std::vector<float> thresholds = ThresholdsFor(scores, examples_.truth);
    for (int label = 0; label < labels_; ++label) {
      const Vector column = scores.col(label);
      const std::vector truth(examples_.truth.col(label).begin(), examples_.truth.col(label).end());
      v1::LabelSpec& spec = *manifest.add_labels();
      spec.set_name(examples_.labels[label]);
      // The best of a softmax always passes this, and the exclusive group removes the others.
      spec.set_threshold(options_.single_label ? 0.999F / static_cast<float>(labels_)
                                               : thresholds[label]);
      v1::LabelTraining& learnt = *spec.mutable_training();
      learnt.set_examples(CountOf(examples_.truth, label, kPresent));
      // Compression chose its values with every image in view, which flatters these scores.
      if (!options_.compression.enabled()) {
        learnt.set_average_precision(static_cast<float>(*AveragePrecision(column, truth)));
      }
      for (int i = 0; i < std::ssize(sources_); ++i) {
        const Source& source = sources_[i];
        (*learnt.mutable_fusion())[source.name] = fusion.weights(label, i);
        if (source.penalties.empty()) continue;
        (*learnt.mutable_penalties())[source.name] = source.penalties[label];
      }
    }
  }

  void Assemble(const Fusion& fusion, Model& model) const {
    Vector bias = fusion.bias;
    std::vector<Matrix> weights;
    weights.reserve(blocks_.size());
    for (const Block& block : blocks_)
      weights.emplace_back(Matrix::Zero(labels_, block.values().cols()));
    for (int i = 0; i < std::ssize(sources_); ++i) {
      bias += fusion.weights.col(i).cwiseProduct(sources_[i].bias);
      for (const auto& [index, part] : sources_[i].weights) {
        weights[index] += fusion.weights.col(i).asDiagonal() * part;
      }
    }
    model.bias.assign(bias.begin(), bias.end());
    for (size_t i = 0; i < blocks_.size(); ++i) {
      *model.manifest.add_features() = blocks_[i].feature().spec;
      model.blocks.push_back(blocks_[i].Finish(weights[i]));
    }
  }

  Examples examples_;
  TrainerOptions options_;
  WorkerPool& pool_;
  Reporter& reporter_;
  int labels_;
  Folds folds_;
  std::vector<Block> blocks_;
  std::vector<Source> sources_;
  // For each source, its out-of-fold decisions.
  std::vector<Matrix> decisions_;
};

}  // namespace

absl::Status CheckOptions(const TrainerOptions& options, size_t images) {
  const bool kernel = options.classifier == Classifier::kChi2Svm;
  if (options.smart_sampling && !kernel)
    return Invalid("--smart-sampling needs --classifier chi2-svm");
  if (kernel && options.compression.enabled()) return Invalid("chi2-svm cannot be compressed");
  if (kernel && images > kMaxKernelImages) {
    return Invalid("chi2-svm compares every pair of images, and takes at most ", kMaxKernelImages,
                   ", not ", images, "; train on fewer, or use --classifier svm");
  }
  if (options.classifier != Classifier::kLrgSoftmax || options.single_label)
    return absl::OkStatus();
  return Invalid("lrg-softmax needs exactly one label on each image; use lrg");
}

absl::StatusOr<Trained> Train(Examples examples, const FeatureSet& features,
                              const TrainerOptions& options, WorkerPool& pool, Reporter& reporter) {
  TrainerOptions settled = options;
  const std::vector<std::string> all_labels = examples.labels;
  ASSIGN_OR_RETURN(settled.single_label, KeepUsable(examples, options.single_label, reporter));
  RETURN_IF_ERROR(CheckOptions(settled, examples.images.size()));
  ASSIGN_OR_RETURN(const Rules rules, SettleRules(options.rules, all_labels, examples.labels,
                                                  examples.truth, settled.single_label, reporter));
  return Trainer(std::move(examples), settled, pool, reporter).Run(features, rules);
}

}  // namespace tagbank
