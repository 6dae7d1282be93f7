#include "services/training/extend/few_shot.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/strings/strip.h"
#include "common/label_index.h"
#include "common/status.h"
#include "services/training/extend/few_shot_head.h"
#include "services/training/extend/merge.h"

namespace tagbank {
namespace {

constexpr int kEnoughExamples = 3;
// Examples whose mean cosine is above this are frames of one burst, or versions of one photo.
constexpr float kTooAlike = 0.95F;
// A known label is good already, and a softer correction costs it accuracy elsewhere. So its
// margins count this many times over, which moves only the pictures that it gets wrong, and not
// far.
constexpr float kSharpness = 4;
constexpr float kRelearningPliancy = 10;

// The pictures, as each label's learner sees them.
struct Lesson {
  const Examples& examples;
  const Model& base;
  Matrix damped;
  // The examples', after ReadDenials.
  std::vector<std::string> labels = examples.labels;
  Truth truth = examples.truth;
};

// What a label adds to base's classifier of it, or to none.
struct Learnt {
  Vector weights;  // On z.
  float bias = 0;
};

// A data set's reader cannot know that a lone "not dog" folder speaks of a label of the model.
void ReadDenials(const LabelIndex& index, Lesson& lesson) {
  for (int label = 0; label < std::ssize(lesson.labels); ++label) {
    const std::string key = LabelKey(lesson.labels[label]);
    std::string_view rest = key;
    if (index.Find(key) || !absl::ConsumePrefix(&rest, "not ")) continue;
    const std::optional<int> denied = index.Find(rest);
    if (!denied) continue;
    const auto is_denied = [&](const std::string& name) { return index.Find(name) == denied; };
    if (std::ranges::any_of(lesson.labels, is_denied)) continue;
    lesson.labels[label] = index.name(*denied);
    for (int8_t& value : lesson.truth.col(label)) value = value == kPresent ? kAbsent : kUnknown;
  }
}

float BaseLogit(const Lesson& lesson, int label, int picture) {
  float logit = lesson.base.bias[label];
  for (size_t i = 0; i < lesson.base.blocks.size(); ++i) {
    const FeatureBlock& block = lesson.base.blocks[i];
    const Vector centered =
        AsVector(RowOf(lesson.examples.features[i + 1], picture)) - AsVector(block.center);
    logit += block.weights.Dot(label, centered);
  }
  return logit;
}

void NoteWeakExamples(const std::string& name, const Matrix& embeddings, Reporter& reporter) {
  const auto count = static_cast<float>(embeddings.rows());
  if (count < kEnoughExamples) {
    reporter.Note(absl::StrCat("\"", name, "\" has only ", embeddings.rows(), " of the ",
                               kEnoughExamples, " examples that it needs to be dependable"));
  } else if (embeddings.colwise().sum().squaredNorm() - count > kTooAlike * count * (count - 1)) {
    reporter.Note(absl::StrCat("the examples of \"", name, "\" are nearly one picture; ",
                               "add some from other days and places, or it will miss those"));
  }
}

Learnt LearnNew(const Lesson& lesson, int label, Reporter& reporter) {
  const FewShotPrior& prior = FewShotPrior::Default();
  const auto truth = lesson.truth.col(label);
  std::vector<int> present;
  for (int picture = 0; picture < truth.size(); ++picture) {
    if (truth[picture] == kPresent) present.push_back(picture);
  }
  NoteWeakExamples(lesson.labels[label],
                   lesson.examples.features[0](present, Eigen::placeholders::all), reporter);
  const FewShotHead head = prior.HeadFor(lesson.damped(present, Eigen::placeholders::all));
  std::vector<Verdict> verdicts;
  for (int picture = 0; picture < truth.size(); ++picture) {
    if (truth[picture] == kUnknown) continue;
    const bool is_example = truth[picture] == kPresent;
    const float logit = head.bias + lesson.damped.row(picture).dot(head.weights);
    verdicts.push_back({picture, is_example, is_example ? logit - head.flattery : logit});
  }
  return {.weights = head.weights + Correction(lesson.damped, verdicts, prior.pliancy()),
          .bias = head.bias};
}

Learnt Relearn(const Lesson& lesson, int label, int known) {
  const Truth& truth = lesson.truth;
  const float threshold = std::min(ThresholdOf(lesson.base.manifest.labels(known)), 0.9999F);
  const float accepted = std::log(threshold / (1 - threshold));
  std::vector<Verdict> verdicts;
  for (int picture = 0; picture < truth.rows(); ++picture) {
    if (truth(picture, label) == kUnknown) continue;
    const bool present = truth(picture, label) == kPresent;
    const float margin = BaseLogit(lesson, known, picture) - accepted;
    // Whoever files a picture under "my dog" does not mean that it shows no dog.
    if (!present && margin >= 0 && truth.row(picture).maxCoeff() == kPresent) continue;
    verdicts.push_back({picture, present, kSharpness * margin});
  }
  const float pliancy = kSharpness * kSharpness * kRelearningPliancy;
  return {.weights = Correction(lesson.damped, verdicts, pliancy) / kSharpness};
}

// A model without labels that reads the whole embedding, and base's other features as base does.
Model EmptyModel(const Model& base, bool with_base_features) {
  Model model;
  *model.manifest.mutable_backbone() = base.manifest.backbone();
  model.manifest.add_features()->set_name(kEmbedding);
  FeatureBlock& embedding = model.blocks.emplace_back();
  embedding.columns.resize(kEmbeddingSize);
  std::iota(embedding.columns.begin(), embedding.columns.end(), 0);
  embedding.center = FewShotPrior::Default().mean();
  for (int i = 0; with_base_features && i < base.manifest.features_size(); ++i) {
    if (base.manifest.features(i).name() == kEmbedding) continue;
    *model.manifest.add_features() = base.manifest.features(i);
    const FeatureBlock& block = base.blocks[i];
    model.blocks.push_back({block.filters, block.columns, block.center, WeightRows()});
  }
  return model;
}

// Appends a classifier to an EmptyModel: `learnt`, plus base's of the label `known`.
void AddClassifier(const Learnt& learnt, const Model& base, std::optional<int> known,
                   Model& model) {
  std::vector<Vector> rows;
  rows.reserve(model.blocks.size());
  for (const FeatureBlock& block : model.blocks) {
    rows.emplace_back(Vector::Zero(std::ssize(block.columns)));
  }
  rows[0] = FewShotPrior::Default().Undamp(learnt.weights);
  float bias = learnt.bias + (known ? base.bias[*known] : 0);
  for (int i = 0, other = 0; known && i < base.manifest.features_size(); ++i) {
    const FeatureBlock& block = base.blocks[i];
    if (base.manifest.features(i).name() != kEmbedding) {
      Vector& row = rows[++other];
      block.weights.ForEach(*known, [&](int position, float weight) { row[position] = weight; });
      continue;
    }
    block.weights.ForEach(*known, [&](int position, float weight) {
      const int column = block.columns[position];
      rows[0][column] += weight;
      bias += weight * (model.blocks[0].center[column] - block.center[position]);
    });
  }
  for (size_t i = 0; i < rows.size(); ++i) model.blocks[i].weights.AddRow(rows[i]);
  model.bias.push_back(bias);
}

}  // namespace

absl::StatusOr<Extractor> FewShotExtractor(const Model& base) {
  RETURN_IF_ERROR(CheckExtensible(base));
  const auto blank = std::make_shared<const Model>(EmptyModel(base, false));
  ASSIGN_OR_RETURN(Extractor extractor, base.manifest.has_backbone() ? Extractor::For(blank) : Extractor::Reading(*blank));
  // Relearning a label starts from base's scores.
  for (int i = 0; i < base.manifest.features_size(); ++i) {
    const FeatureBlock& block = base.blocks[i];
    RETURN_IF_ERROR(extractor.Add(base.manifest.features(i), block.filters, block.columns));
  }
  return extractor;
}

absl::StatusOr<Model> LearnFewShot(const Examples& examples, const Model& base,
                                   Reporter& reporter) {
  RETURN_IF_ERROR(CheckExtensible(base));
  if (examples.features.size() != base.blocks.size() + 1) {
    return absl::InternalError("the examples were not loaded with FewShotExtractor");
  }
  ASSIGN_OR_RETURN(const LabelIndex index, LabelIndex::Of(base.manifest));
  const FewShotPrior& prior = FewShotPrior::Default();
  Lesson lesson = {.examples = examples, .base = base, .damped = prior.Damp(examples.features[0])};
  ReadDenials(index, lesson);
  const auto is_known = [&](const std::string& name) { return index.Find(name).has_value(); };
  Model model = EmptyModel(base, std::ranges::any_of(lesson.labels, is_known));

  for (int label = 0; label < std::ssize(lesson.labels); ++label) {
    const std::string& name = lesson.labels[label];
    const std::optional<int> known = index.Find(name);
    const int count = CountOf(lesson.truth, label, kPresent);
    if (count == 0 && (!known || CountOf(lesson.truth, label, kAbsent) == 0)) {
      reporter.Note(absl::StrCat("left out: \"", name, "\" has no readable example"));
      continue;
    }
    v1::LabelSpec& spec = *model.manifest.add_labels();
    spec.set_name(name);
    if (known) {
      const v1::LabelSpec& old = base.manifest.labels(*known);
      spec.set_threshold(ThresholdOf(old));
      spec.mutable_training()->set_examples(old.training().examples() + count);
      AddClassifier(Relearn(lesson, label, *known), base, known, model);
    } else {
      spec.set_threshold(prior.threshold());
      spec.mutable_training()->set_examples(count);
      AddClassifier(LearnNew(lesson, label, reporter), base, known, model);
    }
  }
  if (model.bias.empty()) return Invalid("no label has a readable example");
  RETURN_IF_ERROR(CheckModel(model));
  return model;
}

}  // namespace tagbank
