#include <cmath>
#include <random>
#include <set>

#include "services/reasoner/consistency.h"
#include "services/reasoner/joint_model.h"
#include "services/reasoner/mining/given_rules.h"
#include "services/reasoner/mining/reliability.h"
#include "services/reasoner/potentials.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

float Sigmoid(double logit) { return static_cast<float>(1 / (1 + std::exp(-logit))); }

int8_t Toss(double chance, std::mt19937& random) {
  return std::bernoulli_distribution(chance)(random) ? kPresent : kAbsent;
}

std::vector<std::string> Names(int count) {
  std::vector<std::string> names;
  names.reserve(count);
  for (int i = 0; i < count; ++i) names.push_back("l" + std::to_string(i));
  return names;
}

RuleGraph Graph(const Rules& rules, int labels) {
  return RuleGraph::Compile(rules, LabelIndex::Of(Names(labels)).value()).value();
}

// Calibrated scores from a sensor whose two answers lie `strengths` deviations apart.
Evidence Sense(const Truth& truth, const std::vector<double>& strengths, std::mt19937& random) {
  Evidence evidence = {.scores = Matrix(truth.rows(), truth.cols()),
                       .truth = truth,
                       .folds = {},
                       .counts = Vector::Ones(truth.rows())};
  std::normal_distribution<double> noise;
  for (int label = 0; label < truth.cols(); ++label) {
    const double prior = Logit(truth.col(label).cast<double>().mean());
    const double gap = strengths[label];
    for (int image = 0; image < truth.rows(); ++image) {
      const double signal = (gap * (truth(image, label) - 0.5)) + noise(random);
      evidence.scores(image, label) = Sigmoid(prior + (gap * signal));
    }
  }
  for (int image = 0; image < truth.rows(); ++image) evidence.folds.push_back(image % 5);
  return evidence;
}

// The first label nearly always comes with the second.
Truth PremiseAndConclusion(int images, std::mt19937& random) {
  Truth truth(images, 2);
  for (int image = 0; image < images; ++image) {
    truth(image, 0) = Toss(0.25, random);
    truth(image, 1) = Toss(truth(image, 0) == kPresent ? 0.9 : 0.15, random);
  }
  return truth;
}

double LogLoss(const Matrix& scores, const Truth& truth, int label) {
  const Eigen::ArrayXf column = scores.col(label);
  return -(truth.col(label).array() == kPresent).select(column, 1 - column).max(1e-6F).log().mean();
}

Reliable Learn(const Evidence& evidence) {
  WorkerPool pool(1);
  return KeepReliable(Graph({}, static_cast<int>(evidence.truth.cols())),
                      MinePairs(evidence.truth, {}), evidence, pool);
}

TEST(MiningTest, IndependentRareLabelsMakeNoRule) {
  std::mt19937 random(1);
  const Truth truth = Truth::NullaryExpr(1000, 300, [&] { return Toss(0.008, random); });
  EXPECT_THAT(MinePairs(truth, {.least_confidence = 0, .both_ways = true}), IsEmpty());
}

TEST(MiningTest, TheTestIsExact) {
  // Two labels on the same 5 of n images: the chance is 1 / C(n, 5), and the limit 0.01 / 2.
  for (const auto& [images, rules] : {std::pair(9, 0), std::pair(10, 1)}) {
    Truth truth = Truth::Zero(images, 2);
    truth.topRows(5).setConstant(kPresent);
    EXPECT_THAT(MinePairs(truth, {}), SizeIs(rules));
  }
}

TEST(MiningTest, UnknownLabelsAreNotAbsent) {
  Truth truth = Truth::Zero(200, 2);
  truth.col(0).head(50).setConstant(kPresent);
  truth.col(1).segment(30, 70).setConstant(kPresent);
  truth.col(1).head(30).setConstant(kUnknown);
  const std::vector<MinedRule> rules = MinePairs(truth, {});
  ASSERT_THAT(rules, SizeIs(1));
  EXPECT_THAT(rules[0].labels, ElementsAre(0, 1));
  EXPECT_EQ(rules[0].soft.support, 20);
  EXPECT_EQ(rules[0].soft.confidence, 1);
}

TEST(MiningTest, RivalsFormOneGroup) {
  Truth truth = Truth::Zero(400, 3);
  for (int image = 0; image < 300; ++image) truth(image, image % 3) = kPresent;
  truth(0, 1) = kPresent;
  const std::vector<MinedRule> rules = FormGroups(MinePairs(truth, {}), truth);
  ASSERT_THAT(rules, SizeIs(1));
  EXPECT_THAT(rules[0].labels, ElementsAre(0, 1, 2));
  EXPECT_EQ(rules[0].soft.support, 300);
  EXPECT_FLOAT_EQ(rules[0].soft.confidence, 299.0F / 300);
  EXPECT_THAT(FormGroups(MinePairs(truth, {.most_overlap = 0}), truth), SizeIs(2));
}

// Random hard rules in which each label implies only earlier ones.
Rules RandomRules(int labels, std::mt19937& random) {
  const std::vector<std::string> names = Names(labels);
  Rules rules;
  for (int attempt = 0; attempt < 10; ++attempt) {
    std::vector<std::string> some;
    std::ranges::sample(names, std::back_inserter(some), 3, random);
    Rules more = rules;
    if (attempt % 3 == 0) more.exclusive.push_back({.labels = some});
    if (attempt % 3 != 0) more.implies.push_back({.premise = some[2], .conclusion = some[0]});
    if (RuleGraph::Compile(more, LabelIndex::Of(names).value()).ok()) rules = more;
  }
  return rules;
}

std::vector<bool> Labelling(int bits, int labels) {
  std::vector<bool> labelling(labels);
  for (int label = 0; label < labels; ++label) labelling[label] = ((bits >> label) & 1) != 0;
  return labelling;
}

TEST(GivenRulesTest, ProjectionAllowsWhatTheWholeRulesAllow) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const RuleGraph graph = Graph(RandomRules(8, random), 8);
    std::set<int> allowed;
    for (int bits = 0; bits < 256; ++bits) {
      if (CountContradictions(graph, Labelling(bits, 8)) == 0) allowed.insert(bits >> 3);
    }
    std::vector<std::string> names = Names(5);
    names.insert(names.begin(), 3, "");
    const RuleGraph projected = Graph(ProjectHardRules(graph, names), 5);
    for (int bits = 0; bits < 32; ++bits) {
      ASSERT_EQ(CountContradictions(projected, Labelling(bits, 5)) == 0, allowed.contains(bits));
    }
  }
}

TEST(GivenRulesTest, OnlyImagesThatBreakARuleLoseLabels) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 50; ++trial) {
    const RuleGraph graph = Graph(RandomRules(6, random), 6);
    const Truth truth = Truth::NullaryExpr(
        64, 6, [](auto image, auto label) { return static_cast<int8_t>((image >> label) & 1); });
    const Truth excused = WithoutBreaches(graph, truth);
    for (int image = 0; image < 64; ++image) {
      std::vector<Cause> causes(6);
      EXPECT_TRUE(Consequences(graph, {excused.row(image).data(), 6}, causes).ok());
      EXPECT_EQ(excused.row(image) == truth.row(image),
                CountContradictions(graph, Labelling(image, 6)) == 0);
    }
  }
}

TEST(GivenRulesTest, InheritsNeitherWhatImagesBreakNorWhatTheUserDenies) {
  Truth truth = Truth::Zero(1, 4);
  truth(0, 3) = kPresent;
  Rules rules = ParseRules("implies: [{if: l0, then: l1}]").value();
  const Rules offered =
      ParseRules("implies: [{if: l1, then: l0}, {if: l3, then: l0}, {if: l2, then: l0}]").value();
  Inherit(offered, LabelIndex::Of(Names(4)).value(), truth, rules);
  ASSERT_THAT(rules.implies, SizeIs(2));
  EXPECT_EQ(rules.implies.back().premise, "l2");
}

TEST(RefitTest, RecoversTheModelThatMadeTheLabels) {
  std::mt19937 random(4);
  std::normal_distribution<double> logit(0, 2);
  constexpr int kImages = 12000;
  Evidence evidence = Sense(Truth::Zero(kImages, 2), {0, 0}, random);
  for (int image = 0; image < kImages; ++image) {
    const double a = logit(random);
    const double b = logit(random);
    evidence.scores.row(image) << Sigmoid(a), Sigmoid(b);
    const double first = (0.5 * a) + 1;
    const double second = (1.5 * b) - 1;
    const int state = std::discrete_distribution(
        {1.0, std::exp(first - 2), std::exp(second), std::exp(first + second)})(random);
    evidence.truth(image, 0) = static_cast<int8_t>(state % 2);
    evidence.truth(image, 1) = image % 4 == 0 ? kUnknown : static_cast<int8_t>(state / 2);
  }
  const RuleGraph graph =
      Graph(ParseRules("implies: [{if: l0, then: l1, weight: 0.1}]").value(), 2);
  const Evidence sample = SampleOf(evidence, {0, 1});
  EXPECT_LE(sample.counts.size(), kImages / 4);
  EXPECT_NEAR(sample.counts.sum(), kImages, kImages / 20.0);
  const JointFit fit = FitThroughRules(graph, {true}, sample);
  EXPECT_NEAR(fit.weights[0], 2, 0.3);
  EXPECT_NEAR(fit.refits[0].scale, 0.5, 0.1);
  EXPECT_NEAR(fit.refits[0].bias, 1, 0.25);
  EXPECT_NEAR(fit.refits[1].scale, 1.5, 0.15);
  EXPECT_NEAR(fit.refits[1].bias, -1, 0.25);
  EXPECT_EQ(FitThroughRules(graph, {false}, sample).weights[0], 0.1F);
}

TEST(ReliabilityTest, AWeakPremiseGainsAndCannotOverruleAStrongConclusion) {
  for (const float exaggeration : {1.0F, 6.0F}) {
    std::mt19937 random(5);
    const auto draw = [&](int images) {
      Evidence evidence = Sense(PremiseAndConclusion(images, random), {0.5, 4}, random);
      for (float& score : evidence.scores.col(0))
        score = Sigmoid(exaggeration * (Logit(score) + 1));
      return evidence;
    };
    const Reliable reliable = Learn(draw(2000));
    EXPECT_EQ(reliable.pairs, 1);
    const Evidence fresh = draw(5000);
    const Matrix after = ReasonAll(Graph(reliable.rules, 2), ReasoningMode::kJoint, fresh.scores);
    EXPECT_LT(LogLoss(after, fresh.truth, 0), 0.4);  // Its prior alone gives 0.56.
    EXPECT_LT(LogLoss(after, fresh.truth, 1), LogLoss(fresh.scores, fresh.truth, 1) + 0.002);
  }
}

// The labels go together only because of something that both classifiers see.
TEST(ReliabilityTest, ARuleThatTheScoresAlreadyKnowIsNotKept) {
  std::mt19937 random(6);
  Evidence evidence = Sense(Truth::Zero(1500, 4), {0, 0, 0, 0}, random);
  for (int image = 0; image < 1500; ++image) {
    const float score = Sigmoid(std::normal_distribution<double>(0, 3)(random));
    evidence.scores.row(image).setConstant(score);
    for (int8_t& answer : evidence.truth.row(image)) answer = Toss(score, random);
  }
  EXPECT_THAT(MinePairs(evidence.truth, {}), SizeIs(6));
  const Reliable reliable = Learn(evidence);
  EXPECT_EQ(reliable.pairs, 0);
  EXPECT_THAT(reliable.rules.refits, IsEmpty());
}

TEST(ReliabilityTest, ThreeExamplesMakeNoRule) {
  std::mt19937 random(7);
  Truth truth = Truth::Zero(500, 2);
  truth.topRows(3).setConstant(kPresent);
  EXPECT_EQ(FormatRules(Learn(Sense(truth, {1, 3}, random)).rules), FormatRules({}));
}

TEST(ReliabilityTest, DenselyRelatedLabelsStayExact) {
  std::mt19937 random(8);
  constexpr int kLabels = 18;
  Truth truth(400, kLabels);
  for (auto row : truth.rowwise()) {
    const double chance = Toss(0.5, random) == kPresent ? 0.9 : 0.1;
    for (int8_t& answer : row) answer = Toss(chance, random);
  }
  const Reliable reliable = Learn(Sense(truth, std::vector(kLabels, 1.0), random));
  EXPECT_GE(reliable.pairs, kLabels / 2);
  EXPECT_TRUE(JointModel(Graph(reliable.rules, kLabels)).exact());
}

}  // namespace
}  // namespace tagbank
