#include "services/training/pipeline/rule_learning.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "common/status.h"
#include "services/reasoner/mining/given_rules.h"
#include "services/reasoner/mining/reliability.h"
#include "services/training/evaluation/measures.h"

namespace tagbank {
namespace {

// The least confidence of an implication: as in 2010, and then those that 2011 chooses among.
constexpr std::array kPaperConfidences = {0.99, 0.95, 0.9,  0.85, 0.8, 0.75,
                                          0.7,  0.63, 0.55, 0.5,  0.4, 0.3};
constexpr int kMostPaperRules = 2000;
constexpr int kMostTuningImages = 5000;

Rules OneGroup(const std::vector<std::string>& labels) {
  return {.exclusive = {{.labels = labels}}, .implies = {}};
}

// Reports on the user's own rules, in the words in which they were written.
void NoteOnUserRules(const Rules& rules, const LabelIndex& kept, const Truth& truth,
                     Reporter& reporter) {
  const auto note = [&](const auto& rule, const std::vector<std::string>& names,
                        std::string_view joint) {
    const std::string start =
        absl::StrCat("the rule on line ", rule.line, " (", absl::StrJoin(names, joint), ") ");
    const auto lost =
        std::ranges::find_if(names, [&](const auto& name) { return !kept.Find(name); });
    if (lost != names.end()) {
      reporter.Note(absl::StrCat(start, "goes without \"", *lost,
                                 "\", which was left out; what follows for other labels is kept"));
    } else if (const int count = CountBreaches(rule, kept, truth); count > 0 && !rule.soft) {
      reporter.Note(absl::StrCat(start, "is broken by ", count, " of the training images"));
    }
  };
  for (const Exclusion& rule : rules.exclusive) note(rule, rule.labels, " excludes ");
  for (const Implication& rule : rules.implies) {
    note(rule, {rule.premise, rule.conclusion}, " implies ");
  }
  if (!rules.refits.empty()) {
    reporter.Note("the refits among the rules are left out: they belong to other classifiers");
  }
}

Truth Decide(const Matrix& scores, const std::vector<float>& thresholds) {
  return ((scores.rowwise() - AsVector(thresholds).transpose()).array() >= 0).cast<int8_t>();
}

Rules MineAsPaper(const Rules& settled, const std::vector<std::string>& names,
                  const Evidence& evidence, WorkerPool& pool, Reporter& reporter) {
  const LabelIndex labels = *LabelIndex::Of(names);
  const bool tuned = settled.mode == ReasoningMode::kPaper2011;
  const auto confidences =
      absl::MakeSpan(kPaperConfidences).first(tuned ? kPaperConfidences.size() : 1);
  std::vector<MinedRule> pairs = MinePairs(evidence.truth, {.least_confidence = confidences.back(),
                                                            .most_overlap = 0,
                                                            .both_ways = true,
                                                            .most_rules = kMostPaperRules});
  DropGiven(*RuleGraph::Compile(settled, labels), pairs);
  const std::vector<MinedRule> mined = FormGroups(pairs, evidence.truth);

  const auto rows =
      Eigen::seq(0, evidence.truth.rows() - 1, 1 + (evidence.truth.rows() / kMostTuningImages));
  const Matrix scores = evidence.scores(rows, Eigen::placeholders::all);
  const Truth truth = evidence.truth(rows, Eigen::placeholders::all);
  std::vector<Rules> choices(confidences.size(), settled);
  std::vector<double> measures(confidences.size());
  pool.ParallelFor(static_cast<int>(confidences.size()), [&](int i) {
    std::vector<MinedRule> kept = mined;
    std::erase_if(kept, [&](const MinedRule& rule) {
      return rule.soft.confidence < static_cast<float>(confidences[i]);
    });
    AddRules(kept, names, choices[i]);
    const Matrix after = ReasonAll(*RuleGraph::Compile(choices[i], labels), *settled.mode, scores);
    measures[i] = ExampleF(Decide(after, ThresholdsFor(after, truth)), truth);
  });
  const auto best = std::ranges::max_element(measures) - measures.begin();
  const Rules& rules = choices[best];
  reporter.Note(absl::StrCat("rules mined as in the paper: groups ",
                             rules.exclusive.size() - settled.exclusive.size(), ", implications ",
                             rules.implies.size() - settled.implies.size(), " (at a confidence of ",
                             confidences[best], " or more)"));
  return rules;
}

Rules MineAndCheck(const Rules& settled, const LabelIndex& labels, const Evidence& evidence,
                   WorkerPool& pool, Reporter& reporter) {
  const RuleGraph given = *RuleGraph::Compile(settled, labels);
  std::vector<MinedRule> pairs = MinePairs(evidence.truth, {});
  DropGiven(given, pairs);
  const Reliable reliable = KeepReliable(given, pairs, evidence, pool);
  if (!pairs.empty()) {
    reporter.Note(absl::StrCat("rules between two labels: mined ", pairs.size(), ", kept ",
                               reliable.pairs, " that help on held-out images"));
  }
  return MergeRules(settled, reliable.rules);
}

}  // namespace

absl::StatusOr<Rules> RulesOfVocabulary(const Model& model,
                                        const std::vector<std::string>& labels) {
  ASSIGN_OR_RETURN(const LabelIndex index, LabelIndex::Of(model.manifest));
  ASSIGN_OR_RETURN(const Rules rules, ParseRules(model.rules));
  ASSIGN_OR_RETURN(const RuleGraph graph, RuleGraph::Compile(rules, index));
  std::vector<std::string> names(index.size());
  for (const std::string& name : labels) {
    // Of two labels that name one of the model's, the one with its own name wins.
    const std::optional<int> label = index.Find(name);
    if (label && (names[*label].empty() || LabelKey(name) == LabelKey(index.name(*label)))) {
      names[*label] = name;
    }
  }
  return ProjectHardRules(graph, names);
}

absl::Status CheckUserRules(const Rules& rules, const std::vector<std::string>& labels,
                            bool single_label) {
  ASSIGN_OR_RETURN(const LabelIndex index, LabelIndex::Of(labels));
  RETURN_IF_ERROR(RuleGraph::Compile(rules, index).status());
  if (!single_label) return absl::OkStatus();
  for (const Implication& rule : rules.implies) {
    if (rule.soft) continue;
    return InvalidAt(
        rule.line,
        "no label can imply another while each image has exactly one; add --multi-label");
  }
  return absl::OkStatus();
}

absl::StatusOr<Rules> SettleRules(const GivenRules& given, const std::vector<std::string>& all,
                                  const std::vector<std::string>& kept, const Truth& truth,
                                  bool single_label, Reporter& reporter) {
  ASSIGN_OR_RETURN(const LabelIndex all_index, LabelIndex::Of(all));
  ASSIGN_OR_RETURN(const LabelIndex index, LabelIndex::Of(kept));
  std::vector<std::string> names = all;
  for (std::string& name : names) {
    if (!index.Find(name)) name.clear();
  }
  ASSIGN_OR_RETURN(const RuleGraph user, RuleGraph::Compile(given.user, all_index));
  NoteOnUserRules(given.user, index, truth, reporter);
  Rules rules = ProjectRules(user, names);
  const size_t own = rules.exclusive.size() + rules.implies.size();
  if (single_label) {
    rules = MergeRules(OneGroup(kept), rules);
  } else {
    ASSIGN_OR_RETURN(const RuleGraph vocabulary, RuleGraph::Compile(given.vocabulary, all_index));
    Inherit(ProjectHardRules(vocabulary, names), index, truth, rules);
  }
  // This drops the rules that others repeat.
  ASSIGN_OR_RETURN(const RuleGraph graph, RuleGraph::Compile(rules, index));
  rules = ProjectRules(graph, kept);
  if (const size_t count = rules.exclusive.size() + rules.implies.size();
      !single_label && count > own) {
    reporter.Note(
        absl::StrCat("hard rules from the vocabulary, which no image breaks: ", count - own));
  }
  rules.mode = given.user.mode;
  return rules;
}

LearntRules LearnRules(const Rules& settled, const std::vector<std::string>& labels,
                       const Evidence& evidence, WorkerPool& pool, Reporter& reporter) {
  const LabelIndex index = *LabelIndex::Of(labels);
  const ReasoningMode mode = settled.mode.value_or(ReasoningMode::kJoint);
  if (mode == ReasoningMode::kNone) return {.rules = settled, .scores = evidence.scores};
  const Rules rules = mode == ReasoningMode::kJoint
                          ? MineAndCheck(settled, index, evidence, pool, reporter)
                          : MineAsPaper(settled, labels, evidence, pool, reporter);
  return {.rules = rules,
          .scores = ReasonAll(*RuleGraph::Compile(rules, index), mode, evidence.scores)};
}

// For calibrated scores, F1 is greatest at a threshold of half that F1 (Lipton, Elkan and
// Naryanaswamy 2014). With few examples, this is far steadier than the score where it peaked.
std::vector<float> ThresholdsFor(const Matrix& scores, const Truth& truth) {
  constexpr double kLeast = 0.2;  // Below it, a hopeless label would be put on every picture.
  std::vector<float> thresholds;
  for (int label = 0; label < scores.cols(); ++label) {
    const Vector column = scores.col(label);
    const std::vector answers(truth.col(label).begin(), truth.col(label).end());
    thresholds.push_back(static_cast<float>(std::max(BestF1(column, answers) / 2, kLeast)));
  }
  return thresholds;
}

}  // namespace tagbank
