#include "services/training/text_model.h"

#include <numeric>
#include <vector>

#include "common/sha256.h"
#include "common/status.h"
#include "common/text_head.h"

namespace tagbank {
namespace {

// Change this whenever the same vocabulary and calibration would give another model.
constexpr std::string_view kRecipe = "text-model-1";

absl::StatusOr<std::vector<TextHead>> MakeHeads(const Vocabulary& vocabulary,
                                                const TextEmbedder& embed,
                                                const TextCalibration& calibration) {
  std::vector<std::string> texts;
  std::vector<Eigen::Index> first_text = {0};
  for (const VocabularyLabel& label : vocabulary.labels) {
    const std::vector<std::string> prompts =
        label.prompts.empty() ? UsualPrompts(label.name) : label.prompts;
    texts.insert(texts.end(), prompts.begin(), prompts.end());
    first_text.push_back(std::ssize(texts));
  }
  ASSIGN_OR_RETURN(const Matrix rows, embed(texts));
  if (rows.rows() != std::ssize(texts)) {
    return Invalid("got ", rows.rows(), " embeddings for ", texts.size(), " texts");
  }
  std::vector<TextHead> heads;
  for (size_t i = 0; i < vocabulary.labels.size(); ++i) {
    const VocabularyLabel& label = vocabulary.labels[i];
    const Eigen::Index count = first_text[i + 1] - first_text[i];
    ASSIGN_OR_RETURN(heads.emplace_back(),
                     calibration.HeadFor(rows.middleRows(first_text[i], count)));
    if (label.fitted) RETURN_IF_ERROR(calibration.Correct(label.name, heads.back()));
  }
  return heads;
}

void AddEmbedding(const std::vector<TextHead>& heads, const TextCalibration& calibration,
                  Model& model) {
  model.manifest.add_features()->set_name(kEmbedding);
  FeatureBlock& block = model.blocks.emplace_back();
  block.columns.resize(kEmbeddingSize);
  std::iota(block.columns.begin(), block.columns.end(), 0);
  block.center.assign(calibration.embedding_center().begin(), calibration.embedding_center().end());
  for (const TextHead& head : heads) block.weights.AddRow(head.embedding_weights);
}

// Each label is an object of the bank, and reads only its own values for the whole picture.
void AddBank(const std::vector<TextHead>& heads, const TextCalibration& calibration, Model& model) {
  v1::FeatureSpec& spec = *model.manifest.add_features();
  spec.set_name(kObjectBank);
  for (const int32_t window : calibration.windows()) spec.add_windows(window);
  const int scales = spec.windows_size();
  FeatureBlock& block = model.blocks.emplace_back();
  block.filters.resize(std::ssize(heads), kEmbeddingSize);
  for (int label = 0; label < std::ssize(heads); ++label) {
    const TextHead& head = heads[label];
    spec.add_objects(model.manifest.labels(label).name());
    block.filters.row(label) = head.detector;
    block.weights.AddRow(head.window_weights, label * scales);
    for (int scale = 0; scale < scales; ++scale) {
      block.columns.push_back(BankColumn({.object = label, .scale = scale, .cell = 0}, scales));
      block.center.push_back(head.window_center[scale]);
    }
  }
}

}  // namespace

absl::StatusOr<Model> BuildTextModel(const Vocabulary& vocabulary, const TextEmbedder& embed) {
  const TextCalibration& calibration = TextCalibration::Default();
  ASSIGN_OR_RETURN(const std::vector<TextHead> heads, MakeHeads(vocabulary, embed, calibration));
  Model model;
  for (const VocabularyLabel& label : vocabulary.labels) {
    v1::LabelSpec& spec = *model.manifest.add_labels();
    spec.set_name(label.name);
    spec.mutable_aliases()->Add(label.aliases.begin(), label.aliases.end());
    spec.set_threshold(calibration.threshold());
  }
  for (const TextHead& head : heads) model.bias.push_back(head.bias);
  AddEmbedding(heads, calibration, model);
  AddBank(heads, calibration, model);
  model.rules = FormatRules(vocabulary.rules);
  RETURN_IF_ERROR(CheckModel(model));
  return model;
}

std::string DefaultModelSource() {
  return Sha256().Add(kRecipe).Add(DefaultVocabulary()).Add(CalibrationFile()).Finish();
}

}  // namespace tagbank
