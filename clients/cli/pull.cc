#include "clients/cli/pull.h"

#include "clients/cli/home.h"
#include "clients/cli/terminal.h"
#include "common/model_folder.h"
#include "common/status.h"
#include "services/training/vocabulary.h"

namespace tagbank {
namespace {

constexpr size_t kMaxVocabularyBytes = 16 << 20;

absl::Status PullVocabulary(const PullOptions& options) {
  // The user's mistakes come to light before the slow steps.
  ASSIGN_OR_RETURN(const std::string text, ReadFile(options.vocabulary, kMaxVocabularyBytes));
  ASSIGN_OR_RETURN(const Vocabulary vocabulary,
                   InContext(options.vocabulary, ParseVocabulary(text)));
  RETURN_IF_ERROR(CheckModelDestination(options.out));

  RETURN_IF_ERROR(RepairBackbone(options.from));
  ASSIGN_OR_RETURN(Model model, BuildModel(vocabulary, options.threads));
  model.manifest.set_description("Made from the vocabulary " +
                                 Printable(fs::path(options.vocabulary).filename().string()));
  RETURN_IF_ERROR(SaveModel(model, options.out));
  Tell(absl::StrCat("wrote a model of ", Counted(model.manifest.labels_size(), "label"), " to ",
                    options.out));
  return absl::OkStatus();
}

}  // namespace

absl::Status RunPull(const PullOptions& options) {
  if (!options.vocabulary.empty()) return PullVocabulary(options);
  RETURN_IF_ERROR(RepairBackbone(options.from));
  RETURN_IF_ERROR(RepairDefaultModel(options.threads));
  Tell("the backbone and the default model are ready in " + HomeFolder().string());
  return absl::OkStatus();
}

}  // namespace tagbank
