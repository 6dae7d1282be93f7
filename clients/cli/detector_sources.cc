#include "clients/cli/detector_sources.h"

#include <algorithm>

#include "common/model_folder.h"
#include "common/status.h"
#include "services/features/classic/hog/release.h"
#include "services/features/classic/words/bag_of_words.h"

namespace tagbank {
namespace {

absl::StatusOr<std::vector<Detectors>> ReadSource(const std::string& source, BaseModels& bases) {
  if (!source.empty() && IsDetectorFolder(source)) return InContext(source, LoadDetectors(source));
  std::vector<Detectors> found;
  if (!source.empty() && IsReleaseFolder(source)) {
    ASSIGN_OR_RETURN(found.emplace_back(), ReadRelease(source));
    return found;
  }
  if (std::error_code ignored; fs::is_directory(source, ignored) && !IsModelFolder(source)) {
    return Invalid(
        source,
        " holds no detectors: it is not from train-detectors, the Object Bank release, or a model");
  }
  ASSIGN_OR_RETURN(const BaseModel base, bases.Open(source));
  const Model& model = *base.model;
  for (int i = 0; i < model.manifest.features_size(); ++i) {
    found.push_back({.spec = model.manifest.features(i), .filters = model.blocks[i].filters});
    found.back().spec.clear_chi2_map();
  }
  return found;
}

// Leaves `feature` as it is if `offered` has nothing for it.
absl::Status TakeFrom(const std::vector<Detectors>& offered, Detectors& feature) {
  for (const Detectors& candidate : offered) {
    if (candidate.spec.name() != feature.spec.name()) continue;
    if (feature.spec.objects().empty()) {
      feature = candidate;
    } else {
      RETURN_IF_ERROR(JoinBanks(candidate, feature));
    }
  }
  return absl::OkStatus();
}

absl::Status FillIn(BaseModels& bases, Detectors& feature) {
  const std::string name = feature.spec.name();
  if (HasCodebook(name)) {
    feature.filters = BuiltInCodebook(name);
    feature.spec.set_words(feature.filters.rows());
  } else if (name == kObjectBank) {
    ASSIGN_OR_RETURN(const std::vector<Detectors> usual, ReadSource("", bases));
    RETURN_IF_ERROR(TakeFrom(usual, feature));
  }
  if (IsBank(name) && feature.spec.objects().empty()) {
    return Invalid(
        name,
        " needs --detectors DIR with detectors of that kind; `tagbank train-detectors` makes them");
  }
  return FeatureSize(feature.spec).status();
}

}  // namespace

absl::Status CheckDistinct(const std::vector<std::string>& features) {
  for (const std::string& name : features) {
    if (std::ranges::count(features, name) > 1) return Invalid("--features names ", name, " twice");
  }
  return absl::OkStatus();
}

absl::Status JoinBanks(const Detectors& more, Detectors& bank) {
  if (!std::ranges::equal(more.spec.windows(), bank.spec.windows())) {
    return Invalid("the detectors of ", bank.spec.name(), " cannot be joined: their scales differ");
  }
  // Rows of filters of different sizes are filled up with zeros.
  auto& objects = *bank.spec.mutable_objects();
  Matrix filters = Matrix::Zero(objects.size() + more.filters.rows(),
                                std::max(bank.filters.cols(), more.filters.cols()));
  filters.topLeftCorner(bank.filters.rows(), bank.filters.cols()) = bank.filters;
  const int old = objects.size();
  for (int i = 0; i < more.spec.objects_size(); ++i) {
    auto row =
        std::find(objects.begin(), objects.begin() + old, more.spec.objects(i)) - objects.begin();
    if (row == old) {
      row = objects.size();
      objects.Add(std::string(more.spec.objects(i)));
    }
    filters.row(row).setZero().head(more.filters.cols()) = more.filters.row(i);
  }
  bank.filters = filters.topRows(objects.size());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Detectors>> FindDetectors(const std::vector<std::string>& features,
                                                     const std::vector<std::string>& sources,
                                                     BaseModels& bases) {
  RETURN_IF_ERROR(CheckDistinct(features));
  std::vector<Detectors> chosen;
  for (const std::string& name : features) chosen.emplace_back().spec.set_name(name);
  for (const std::string& source : sources) {
    ASSIGN_OR_RETURN(const std::vector<Detectors> offered, ReadSource(source, bases));
    const auto wanted = [&](const Detectors& one) {
      return std::ranges::count(features, one.spec.name()) > 0;
    };
    if (!offered.empty() && std::ranges::none_of(offered, wanted)) {
      return Invalid(source, " is for ", offered.back().spec.name(), "; name that in --features");
    }
    for (Detectors& feature : chosen) RETURN_IF_ERROR(TakeFrom(offered, feature));
  }
  for (Detectors& feature : chosen) {
    if (feature.filters.size() == 0) RETURN_IF_ERROR(FillIn(bases, feature));
  }
  return chosen;
}

}  // namespace tagbank
