#include "clients/cli/train_detectors.h"

#include <algorithm>

#include "clients/cli/detector_sources.h"
#include "clients/cli/terminal.h"
#include "clients/cli/workshop.h"
#include "common/status.h"
#include "services/training/detectors/boxes/train.h"
#include "services/training/detectors/codebook.h"
#include "services/training/detectors/regions/train.h"

namespace tagbank {
namespace {

absl::StatusOr<TrainedDetectors> TrainOne(const std::string& feature,
                                          const DetectorRequest& request) {
  if (feature == kHogBank) return TrainHogDetectors(request);
  if (feature == kStuffBank) return TrainStuffDetectors(request);
  if (HasCodebook(feature)) return TrainCodebook(feature, request);
  return HasMasks(request.data) ? TrainNeuralFromMasks(request) : TrainNeuralFromBoxes(request);
}

}  // namespace

absl::Status RunTrainDetectors(const TrainDetectorsOptions& options) {
  std::vector<std::string> features = options.features;
  if (features.empty()) features.emplace_back(HasMasks(options.data) ? kStuffBank : kHogBank);
  RETURN_IF_ERROR(CheckDistinct(features));
  for (const std::string& feature : features) {
    if (!IsBank(feature) && !HasCodebook(feature)) {
      return Invalid("\"", feature,
                     "\" has nothing to learn; choose from hog-bank, stuff-bank, object-bank, sift "
                     "and opponent-sift");
    }
  }
  RETURN_IF_ERROR(CheckDetectorDestination(options.out));
  const bool neural = std::ranges::count(features, kObjectBank) > 0;
  if (!neural && !options.detectors.empty())
    return Invalid("--detectors goes with --features object-bank");
  std::vector<Detectors> bank;
  if (neural) {
    BaseModels bases(options.workshop.threads);
    ASSIGN_OR_RETURN(bank, FindDetectors({std::string(kObjectBank)}, options.detectors, bases));
  }
  ASSIGN_OR_RETURN(const auto shop, Workshop::Open(options.workshop, neural));

  std::vector<Detectors> kept;
  for (const std::string& feature : features) {
    ASSIGN_OR_RETURN(TrainedDetectors trained,
                     TrainOne(feature, {.data = options.data, .test = options.test, .min_score = options.min_score,
                                        .words = options.words, .bank = neural ? bank.data() : nullptr,
                                        .cache = shop->cache, .pool = shop->pool, .reporter = shop->reporter}));
    shop->reporter.End();
    for (const std::string& line : trained.report) RETURN_IF_ERROR(Print(Printable(line) + "\n"));
    if (trained.detectors.filters.rows() == 0) {
      return Invalid("no detector of ", feature,
                     " is good enough to keep; add examples, or lower --min-score");
    }
    if (feature == kObjectBank) RETURN_IF_ERROR(JoinBanks(trained.detectors, bank.front()));
    kept.push_back(feature == kObjectBank ? bank.front() : std::move(trained.detectors));
  }
  RETURN_IF_ERROR(SaveDetectors(kept, options.out));
  Tell(absl::StrCat("wrote ", options.out, "; use it with --detectors"));
  return absl::OkStatus();
}

}  // namespace tagbank
