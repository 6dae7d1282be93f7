#include "clients/cli/inspect_figures.h"
#include "clients/cli/inspect_weights.h"
#include "tests/support/models.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Its first label weighs fur by 1 anywhere at window 1, and by 4 in the top right quarter at
// window 3; and the sofa by -2.
Model KnownModel() {
  Model model = RandomModel();
  FeatureBlock& bank = model.blocks[1];
  bank.columns = {BankColumn({0, 0, 0}, 2), BankColumn({0, 1, 2}, 2), BankColumn({1, 0, 0}, 2)};
  bank.weights = {};
  bank.weights.AddRow({1, 4, -2});
  bank.weights.AddRow({});
  return model;
}

TEST(InspectTest, ProjectsACellOntoThePatchesThatItsWindowsCover) {
  const LabelWeights label = WeightsOf(KnownModel(), 0, 5, 5);
  ASSERT_EQ(label.supporting.size(), 1U);
  const ObjectWeights& fur = label.supporting[0];
  EXPECT_EQ(fur.weight, 5);
  EXPECT_EQ(fur.scales[fur.top_scale].window, 3);
  // Six positions a side of windows of three patches cover eight, of which two are shared.
  Matrix expected = Matrix::Zero(14, 14);
  expected.topRightCorner(8, 8).setConstant(8);
  expected.topRightCorner(6, 6).setConstant(16);
  expected.block(6, 6, 2, 2).setConstant(4);
  EXPECT_EQ(fur.heat, expected);
  EXPECT_TRUE(fur.placed);
  const Area box = HottestWindow(fur);
  EXPECT_NEAR(box.rows.begin + 1.5, 3, 0.5);
  EXPECT_NEAR(box.columns.begin + 1.5, 11, 0.5);

  ASSERT_EQ(label.opposing.size(), 1U);
  EXPECT_EQ(label.opposing[0].weight, -2);
  EXPECT_FALSE(label.opposing[0].placed);
}

TEST(InspectTest, EqualCellsGiveAFlatMapHoweverTheyOverlap) {
  Model model = RandomModel();
  FeatureBlock& bank = model.blocks[1];
  bank.columns.clear();
  for (int cell = 0; cell < kPyramidCells; ++cell) bank.columns.push_back(kPyramidCells + cell);
  bank.weights = {};
  bank.weights.AddRow(std::vector<float>(kPyramidCells, 1));
  const ObjectWeights fur = WeightsOf(model, 0, 1, 0).supporting.at(0);
  EXPECT_EQ(fur.heat, Matrix::Constant(14, 14, 21));
  EXPECT_FALSE(fur.placed);
}

TEST(InspectTest, DrawsTheMapTheRightWayUp) {
  EXPECT_THAT(FiguresText(KnownModel(), {0}), HasSubstr("┐\n  │      ▒▒██████│\n"));
}

TEST(InspectTest, DrawsALabelWithNoObjects) {
  EXPECT_EQ(FiguresText(KnownModel(), {1}), "\nanimal reads 0 objects\n");
  EXPECT_THAT(FiguresPage("pets", "", KnownModel(), {1}), HasSubstr("Reads 0 objects"));
}

TEST(InspectTest, NamesStayText) {
  Model model = KnownModel();
  const std::string name = "<b>\x1b[2J";
  model.manifest.mutable_labels(0)->set_name(name);
  model.manifest.mutable_features(1)->set_objects(0, name);
  EXPECT_THAT(FiguresText(model, {0}), Not(HasSubstr("\x1b")));
  const std::string page = FiguresPage(name, name, model, {0});
  EXPECT_THAT(page, HasSubstr("&lt;b&gt;"));
  EXPECT_THAT(page, Not(HasSubstr("<b>")));
}

}  // namespace
}  // namespace tagbank
