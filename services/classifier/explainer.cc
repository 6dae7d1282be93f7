#include "services/classifier/explainer.h"

#include <algorithm>
#include <cstdint>

#include "common/status.h"

namespace tagbank {
namespace {

constexpr int kListedObjects = 5;

// What one of a bank's values added to a logit.
struct Term {
  int position;
  int scale;
  float amount;
};

struct ObjectTerms {
  int object = 0;
  float total = 0;
  std::vector<Term> terms{};
};

// The largest term of the largest scale, where `sign` says which way is large.
const Term& Strongest(const ObjectTerms& object, int scales, float sign) {
  std::vector<float> by_scale(scales);
  for (const Term& term : object.terms) by_scale[term.scale] += sign * term.amount;
  return *std::ranges::max_element(object.terms, {}, [&](const Term& term) {
    return std::pair(by_scale[term.scale], sign * term.amount);
  });
}

// The patches that the windows at `corners` cover. They are fractions of the picture's sides.
v1::Region RegionOf(const Area& corners, int window) {
  const auto fraction = [](int patches) { return static_cast<float>(patches) / kGridSide; };
  v1::Region region;
  region.set_left(fraction(corners.columns.begin));
  region.set_top(fraction(corners.rows.begin));
  region.set_right(fraction(corners.columns.end - 1 + window));
  region.set_bottom(fraction(corners.rows.end - 1 + window));
  return region;
}

Area AreaOfPeak(uint8_t peak) {
  const int x = peak % kGridSide;
  const int y = peak / kGridSide;
  return {.rows = {.begin = y, .end = y + 1}, .columns = {.begin = x, .end = x + 1}};
}

absl::Status CheckPeaks(const v1::FeatureSpec& spec, const FeatureBlock& block,
                        std::string_view peaks) {
  if (peaks.size() != block.columns.size()) {
    return Invalid("feature ", spec.name(), " needs a peak for each value; extract with `locate`");
  }
  for (size_t i = 0; i < peaks.size(); ++i) {
    const uint32_t window = spec.windows(BankValueAt(block.columns[i], spec.windows_size()).scale);
    const uint32_t peak = static_cast<uint8_t>(peaks[i]);
    if (std::max(peak / kGridSide, peak % kGridSide) + window > kGridSide) {
      return Invalid("feature ", spec.name(), " has a peak outside the picture");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Explainer> Explainer::For(const Model& model, const FeatureViews& features,
                                         std::vector<std::string_view> peaks,
                                         FeatureViews responses) {
  Explainer explainer;
  explainer.model_ = &model;
  ASSIGN_OR_RETURN(explainer.centered_, Centered(model, features));
  peaks.resize(features.size());
  responses.resize(features.size());
  for (int i = 0; i < std::ssize(features); ++i) {
    const v1::FeatureSpec& spec = model.manifest.features(i);
    if (spec.name() != kObjectBank) continue;
    RETURN_IF_ERROR(CheckPeaks(spec, model.blocks[i], peaks[i]));
    if (responses[i].empty()) continue;
    ASSIGN_OR_RETURN(explainer.heat_,
                     HeatMapper::For(model.blocks[i], spec.windows_size(), responses[i]));
  }
  explainer.peaks_ = std::move(peaks);
  return explainer;
}

v1::Explanation Explainer::Explain(int label) const {
  v1::Explanation explanation;
  float logit = model_->bias[label];
  explanation.set_baseline(logit);
  for (int i = 0; i < std::ssize(centered_); ++i) {
    v1::FeatureContribution& feature = *explanation.add_features();
    feature.set_name(model_->manifest.features(i).name());
    feature.set_contribution(model_->blocks[i].weights.Dot(label, centered_[i]));
    logit += feature.contribution();
    if (IsBank(feature.name())) AddObjects(i, label, explanation);
  }
  explanation.set_logit(logit);
  if (heat_) {
    const std::vector<float> heat = heat_->MapOf(label);
    explanation.mutable_heat_map()->Assign(heat.begin(), heat.end());
  }
  return explanation;
}

void Explainer::AddObjects(int feature, int label, v1::Explanation& explanation) const {
  const v1::FeatureSpec& spec = model_->manifest.features(feature);
  const FeatureBlock& block = model_->blocks[feature];
  const Vector& centered = centered_[feature];
  std::vector<ObjectTerms> objects;
  block.weights.ForEach(label, [&](int position, float weight) {
    const BankValue value = BankValueAt(block.columns[position], spec.windows_size());
    if (objects.empty() || objects.back().object != value.object) {
      objects.push_back({.object = value.object});
    }
    const float amount = weight * centered[position];
    objects.back().total += amount;
    objects.back().terms.push_back({.position = position, .scale = value.scale, .amount = amount});
  });

  const auto list = [&](float sign, auto& listed) {
    std::ranges::stable_sort(objects, std::greater(),
                             [sign](const ObjectTerms& object) { return sign * object.total; });
    for (const ObjectTerms& object : objects) {
      if (sign * object.total <= 0 || listed.size() == kListedObjects) break;
      const Term& term = Strongest(object, spec.windows_size(), sign);
      v1::ObjectContribution& entry = *listed.Add();
      entry.set_name(spec.objects(object.object));
      entry.set_contribution(object.total);
      entry.set_window(spec.windows(term.scale));
      // Only the neural bank tells where in its cell a value was found.
      const int window = static_cast<int>(entry.window());
      const int side = kGridSide - window + 1;
      *entry.mutable_region() =
          RegionOf(spec.name() == kObjectBank
                       ? AreaOfPeak(peaks_[feature][term.position])
                       : CellArea(block.columns[term.position] % kPyramidCells, side, side),
                   window);
      entry.set_absent(centered[term.position] < 0);
    }
  };
  list(1, *explanation.mutable_supporting());
  list(-1, *explanation.mutable_opposing());
}

}  // namespace tagbank
