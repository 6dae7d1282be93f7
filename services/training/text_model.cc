#include "services/training/text_model.h"

#include <vector>

#include "common/head_model.h"
#include "common/sha256.h"
#include "common/status.h"
#include "common/text_head.h"

namespace tagbank {
namespace {

// Change this whenever the same vocabulary and calibration would give another model.
constexpr std::string_view kRecipe = "text-model-2";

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

}  // namespace

absl::StatusOr<Model> BuildTextModel(const Vocabulary& vocabulary, const TextEmbedder& embed) {
  const TextCalibration& calibration = TextCalibration::Default();
  ASSIGN_OR_RETURN(const std::vector<TextHead> heads, MakeHeads(vocabulary, embed, calibration));
  std::vector<std::string> names;
  names.reserve(heads.size());
  for (const VocabularyLabel& label : vocabulary.labels) names.push_back(label.name);
  Model model = ModelOfHeads(names, heads);
  for (int i = 0; i < std::ssize(names); ++i) {
    const std::vector<std::string>& aliases = vocabulary.labels[i].aliases;
    model.manifest.mutable_labels(i)->mutable_aliases()->Add(aliases.begin(), aliases.end());
  }
  model.rules = FormatRules(vocabulary.rules);
  RETURN_IF_ERROR(CheckModel(model));
  return model;
}

std::string DefaultModelSource() {
  return Sha256().Add(kRecipe).Add(DefaultVocabulary()).Add(CalibrationFile()).Finish();
}

}  // namespace tagbank
