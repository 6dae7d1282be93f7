#include "services/training/pipeline/feature_set.h"

#include <algorithm>
#include <numeric>

#include "common/label_index.h"
#include "common/status.h"

namespace tagbank {
namespace {

absl::Status TakeAllColumns(FeatureChoice& feature) {
  ASSIGN_OR_RETURN(const int size, FeatureSize(feature.spec));
  feature.columns.resize(size);
  std::iota(feature.columns.begin(), feature.columns.end(), 0);
  return absl::OkStatus();
}

absl::StatusOr<FeatureChoice> BankOf(const Model& model) {
  for (int i = 0; i < model.manifest.features_size(); ++i) {
    const v1::FeatureSpec& spec = model.manifest.features(i);
    if (spec.name() == kObjectBank) {
      return FeatureChoice{.spec = spec, .filters = model.blocks[i].filters};
    }
  }
  return Invalid("the model has no detectors to make an object bank from");
}

}  // namespace

absl::StatusOr<Extractor> FeatureSet::MakeExtractor(Pass pass) const {
  Extractor extractor(pass);
  for (const FeatureChoice& feature : features) {
    RETURN_IF_ERROR(extractor.Add(feature.spec, feature.filters, feature.columns));
  }
  return extractor;
}

int FeatureSet::Find(std::string_view name) const {
  for (int i = 0; i < std::ssize(features); ++i) {
    if (features[i].spec.name() == name) return i;
  }
  return -1;
}

absl::StatusOr<FeatureSet> ChooseFeatures(std::vector<Detectors> features) {
  FeatureSet set;
  for (auto& [spec, filters] : features) {
    RETURN_IF_ERROR(TakeAllColumns(set.features.emplace_back(std::move(spec), std::move(filters))));
  }
  return set;
}

void DropPyramid(FeatureSet& set) {
  for (FeatureChoice& feature : set.features) {
    if (feature.spec.objects().empty()) continue;
    std::erase_if(feature.columns, [&](int column) {
      return BankValueAt(column, feature.spec.windows_size()).cell != 0;
    });
  }
}

absl::Status AddPriors(const std::vector<std::string>& labels, const Model& detectors,
                       const TextEmbedder& embed, FeatureSet& set) {
  if (set.Find(kEmbedding) < 0 || set.Find(kObjectBank) < 0) return absl::OkStatus();
  FeatureChoice& bank = set.features[set.Find(kObjectBank)];
  const TextCalibration& calibration = TextCalibration::Default();
  if (!std::ranges::equal(bank.spec.windows(), calibration.windows())) return absl::OkStatus();

  // A label that the model knows, also by an alias, has a detector made from well-chosen prompts.
  ASSIGN_OR_RETURN(const LabelIndex known, LabelIndex::Of(detectors.manifest));
  auto& objects = *bank.spec.mutable_objects();
  Vocabulary unknown;
  for (const std::string& label : labels) {
    const std::optional<int> found = known.Find(label);
    const std::string& name = found ? known.name(*found) : label;
    const int object = static_cast<int>(std::ranges::find(objects, name) - objects.begin());
    set.priors.push_back({.label = label, .object = object, .head = {}});
    if (object < objects.size()) continue;
    objects.Add(std::string(name));
    unknown.labels.emplace_back().name = name;
  }
  if (!unknown.labels.empty()) {
    ASSIGN_OR_RETURN(const Model words, BuildTextModel(unknown, embed));
    ASSIGN_OR_RETURN(const FeatureChoice added, BankOf(words));
    bank.filters.conservativeResize(objects.size(), Eigen::NoChange);
    bank.filters.bottomRows(added.filters.rows()) = added.filters;
  }
  for (NamePrior& prior : set.priors)
    prior.head = calibration.HeadOf(bank.filters.row(prior.object));
  return TakeAllColumns(bank);
}

}  // namespace tagbank
