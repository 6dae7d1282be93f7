#include "services/features/classic/classic.h"

#include "common/feature_layout.h"
#include "common/status.h"
#include "services/features/classic/global/gist.h"
#include "services/features/classic/global/sharpness.h"
#include "services/features/classic/hog/detector.h"
#include "services/features/classic/hog/hog_bank.h"
#include "services/features/classic/stuff/stuff_bank.h"
#include "services/features/classic/words/bag_of_words.h"

namespace tagbank {

absl::StatusOr<PixelFeature> MakePixelFeature(const v1::FeatureSpec& spec, const Matrix& filters,
                                              const std::vector<bool>& wanted) {
  if (spec.name() == kHogBank) {
    constexpr int kWindows = kHogLevels * kHogComponents;
    if (spec.windows_size() == kWindows) return MakeHogBank(filters, wanted);
    return Invalid("it lists ", spec.windows_size(), " windows, and must list ", kWindows);
  }
  if (spec.name() == kStuffBank) return MakeStuffBank(filters, spec.windows(), wanted);
  if (spec.name() == kOpponentSift) return MakeOpponentSiftWords(filters);
  if (spec.name() == kSift) return MakeSiftWords(filters);
  return PixelFeature(spec.name() == kGist ? Gist : Sharpness);
}

}  // namespace tagbank
