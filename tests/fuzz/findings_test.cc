// Files that once broke a promise that fuzz.cc checks.
#include "absl/strings/str_replace.h"
#include "common/detectors.h"
#include "services/classifier/scorer.h"
#include "services/features/classic/classic.h"
#include "services/features/classic/hog/detector.h"
#include "tests/support/models.h"
#include "tests/support/testing.h"

namespace tagbank {
namespace {

Detectors OneHogDetector() {
  const RootFilter filter = {.weights = {1, 1, std::vector<float>(kHogChannels, 1)}};
  return MakeHogDetectors({"dog"}, {{{filter}}}).value();
}

TEST(Findings, ObjectsAndWordsThatAddUpPastAnIntAreRefused) {
  const ScratchFolder folder;
  ASSERT_OK(SaveDetectors({OneHogDetector()}, folder / "bank"));
  const fs::path list = folder / "bank/detectors.json";
  ASSERT_OK(WriteFile(
      list, absl::StrReplaceAll(ReadFile(list).value(),
                                {{R"("objects")", R"("words": 2147483647, "objects")"}})));
  EXPECT_THAT(LoadDetectors(folder / "bank"), IsInvalid("settings of another feature"));
}

TEST(Findings, AHogBankListsAWindowForEachOfItsMaps) {
  Detectors bank = OneHogDetector();
  ASSERT_OK(MakePixelFeature(bank.spec, bank.filters, {}));
  bank.spec.mutable_windows()->RemoveLast();
  EXPECT_THAT(MakePixelFeature(bank.spec, bank.filters, {}), IsInvalid("11 windows"));
}

TEST(Findings, FiniteNumbersWhoseSumOverflowsGiveNoScore) {
  Model model = RandomModel();
  const std::vector<float> embedding = model.blocks[0].center;
  const std::vector<float> bank = model.blocks[1].center;
  ASSERT_OK(Score(model, {embedding, bank}));
  std::ranges::fill(model.blocks[0].center, 3e38F);
  ASSERT_OK(CheckModel(model));
  EXPECT_THAT(Score(model, {embedding, bank}), IsInvalid("overflows"));
}

}  // namespace
}  // namespace tagbank
