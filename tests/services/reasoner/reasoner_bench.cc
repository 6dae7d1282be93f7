// Times the reasoner on the default vocabulary, and on a made-up one: a tree in which each label
// has eight children, with a group of four siblings for every 40 labels. Scores are uniform, so far
// more rules fire than on photos.
#include <algorithm>
#include <chrono>
#include <random>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "services/reasoner/reasoner.h"
#include "services/training/vocabulary.h"

namespace tagbank {
namespace {

RuleGraph MadeUpGraph(int size) {
  std::vector<std::string> names(size);
  Rules rules;
  for (int label = 0; label < size; ++label) {
    names[label] = absl::StrCat("label ", label);
    if (label == 0) continue;
    rules.implies.push_back({names[label], names[(label - 1) / 8]});
    if (label % 40 == 0) rules.exclusive.push_back({{&names[label - 4], &names[label]}});
  }
  return RuleGraph::Compile(rules, LabelIndex::Of(names).value()).value();
}

RuleGraph DefaultGraph() {
  const Vocabulary vocabulary = ParseVocabulary(DefaultVocabulary()).value();
  std::vector<std::string> names;
  names.reserve(vocabulary.labels.size());
  for (const VocabularyLabel& label : vocabulary.labels) names.push_back(label.name);
  return RuleGraph::Compile(vocabulary.rules, LabelIndex::Of(names).value()).value();
}

double MedianMilliseconds(const Reasoner& reasoner, std::mt19937& random) {
  const RuleGraph& graph = reasoner.graph();
  const std::vector<float> thresholds(graph.size(), 0.5F);
  std::vector<float> scores(graph.size());
  std::vector<double> times(501);
  for (double& time : times) {
    for (float& score : scores) score = std::uniform_real_distribution<float>()(random);
    const auto start = std::chrono::steady_clock::now();
    CHECK_OK(reasoner.Reason({scores, thresholds}));
    const auto elapsed = std::chrono::steady_clock::now() - start;
    time = std::chrono::duration<double, std::milli>(elapsed).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace
}  // namespace tagbank

int main() {
  std::mt19937 random(1);
  for (const tagbank::RuleGraph& graph : {tagbank::DefaultGraph(), tagbank::MadeUpGraph(5000)}) {
    const tagbank::Reasoner reasoner(graph);
    absl::PrintF("%d labels, %s: %.3f ms\n", graph.size(),
                 reasoner.exact() ? "exact" : "approximate",
                 tagbank::MedianMilliseconds(reasoner, random));
  }
}
