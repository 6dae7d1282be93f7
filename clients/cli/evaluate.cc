#include "clients/cli/evaluate.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "clients/cli/home.h"
#include "clients/cli/terminal.h"
#include "clients/cli/workshop.h"
#include "common/html.h"
#include "common/status.h"
#include "services/reasoner/model_reasoner.h"
#include "services/training/evaluation/report.h"
#include "services/training/evaluation/similarity.h"
#include "services/training/evaluation/summary.h"
#include "services/training/examples/training_record.h"

namespace tagbank {
namespace {

std::string LabelTable(const Evaluation& evaluation) {
  std::vector<std::string> titles;
  int width = DisplayWidth("label");
  for (const SharedLabel& label : evaluation.predictions.labels) {
    width = std::max(width, DisplayWidth(titles.emplace_back(Printable(LabelTitle(label)))));
  }
  const auto row = [&](std::string_view title, const auto& cells) {
    std::string line = Padded(title, width);
    for (size_t i = 0; i < cells.size(); ++i) {
      absl::StrAppendFormat(&line, "  %*s", std::max<int>(5, kLabelColumns[i].size()), cells[i]);
    }
    return line + "\n";
  };
  std::string text = row("label", kLabelColumns);
  for (size_t i = 0; i < titles.size(); ++i)
    text += row(titles[i], LabelCells(evaluation.labels[i]));
  return text;
}

std::string CommonConfusions(const Evaluation& evaluation) {
  constexpr size_t kMost = 5;
  const std::vector<Confusion> confusions = Confusions(evaluation);
  if (!evaluation.accuracy || confusions.empty()) return "";
  const std::vector<SharedLabel>& labels = evaluation.predictions.labels;
  std::string text = "\n";
  for (const Confusion& confusion : absl::MakeConstSpan(confusions).subspan(0, kMost)) {
    absl::StrAppend(&text, Printable(labels[confusion.truth].name), " taken for ",
                    Printable(labels[confusion.given].name), ": ",
                    Counted(confusion.images, "image"), "\n");
  }
  return text;
}

// The overall figures come last, where they stay in view under many labels.
std::string EvaluationTable(const Heading& subject, const Evaluation& evaluation) {
  std::string text = absl::StrCat(LabelTable(evaluation), CommonConfusions(evaluation), "\n",
                                  Printable(subject.model), " on ", Printable(subject.data), ": ",
                                  Counted(std::ssize(evaluation.predictions.images), "image"), ", ",
                                  Counted(std::ssize(evaluation.labels), "label"), "\n");
  for (const Headline& headline : Headlines(evaluation)) {
    absl::StrAppendFormat(&text, "%-22s%s\n", headline.name, headline.value);
  }
  const std::vector<std::string> caveats = Caveats(evaluation);
  if (!caveats.empty()) text += "\n";
  for (const std::string& caveat : caveats) absl::StrAppend(&text, Printable(caveat), "\n");
  return text;
}

absl::StatusOr<Matrix> ReadSimilarity(const std::string& path, const TestSet& test,
                                      const Model& model) {
  if (path.empty()) return Matrix();
  ASSIGN_OR_RETURN(const std::string csv, ReadFile(path, kMaxSimilarityBytes));
  return InContext(path, ParseSimilarity(csv, test.labels, model.manifest));
}

absl::StatusOr<ModelReasoner> ReasonerFor(const EvaluateOptions& options,
                                          const std::shared_ptr<const Model>& model) {
  ASSIGN_OR_RETURN(const ModelReasoner own, ModelReasoner::For(model));
  ASSIGN_OR_RETURN(const Rules added, UserRules(options.rules, options.reasoning));
  return InContext(options.rules, own.With(added));
}

}  // namespace

absl::Status RunEvaluate(const EvaluateOptions& options) {
  if (!options.report.empty()) RETURN_IF_ERROR(CheckHtmlPath(options.report));
  ASSIGN_OR_RETURN(Dataset dataset, OpenDataset(options.data, Purpose::kEvaluation));
  ASSIGN_OR_RETURN(const LocalModel local, FindModel(options.model, options.workshop.threads));
  ASSIGN_OR_RETURN(const std::shared_ptr<const Model> model, OpenModel(local));
  ASSIGN_OR_RETURN(const TrainingRecord record, InContext(local.name, LoadRecord(FolderOf(local))));
  ASSIGN_OR_RETURN(const TestSet test, MatchLabels(std::move(dataset), model->manifest));
  for (const std::string& note : test.dataset.notes) Tell(note);
  ASSIGN_OR_RETURN(const Matrix similarity, ReadSimilarity(options.similarity, test, *model));
  ASSIGN_OR_RETURN(const ModelReasoner reasoner, ReasonerFor(options, model));

  ASSIGN_OR_RETURN(const auto workshop,
                   Workshop::Open(options.workshop, NeedsBackbone(model->manifest)));
  ASSIGN_OR_RETURN(Predictions predictions,
                   Predict(model, reasoner, test, record.images, workshop->cache, workshop->pool,
                           workshop->reporter));
  workshop->reporter.End();
  const Evaluation evaluation = Evaluate(std::move(predictions), similarity);
  const Heading subject{.model = local.name, .model_digest = model->digest, .data = options.data};

  // The report goes first, since a reader that closes stdout ends the process. If it fails, the
  // figures are still printed.
  absl::Status reported;
  if (!options.report.empty()) {
    reported = WriteHtml(options.report, EvaluationReport(subject, evaluation));
  }
  if (options.format == EvaluateFormat::kJson) {
    for (const std::string& caveat : Caveats(evaluation)) Tell(caveat);
    RETURN_IF_ERROR(Print(EvaluationJson(subject, evaluation) + "\n"));
  } else {
    RETURN_IF_ERROR(Print(EvaluationTable(subject, evaluation)));
  }
  return reported;
}

}  // namespace tagbank
