#include "services/training/extend/merge.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/label_index.h"
#include "common/rules.h"
#include "common/status.h"
#include "services/reasoner/model_reasoner.h"

namespace tagbank {
namespace {

// The base model, and then the added one.
using Parents = std::array<const Model*, 2>;

// Where a merged label's classifier comes from.
struct Origin {
  int parent;
  int label;
};

// A parent's block of one feature, if it has one, and each of its columns in the merged feature.
struct Part {
  const FeatureBlock* block = nullptr;
  std::vector<int32_t> columns;
};

const v1::FeatureSpec* FindFeature(const v1::Manifest& manifest, std::string_view name) {
  const auto found = std::ranges::find(manifest.features(), name, &v1::FeatureSpec::name);
  return found == manifest.features().end() ? nullptr : &*found;
}

void AddAliases(const v1::LabelSpec& from, const LabelIndex& taken, v1::LabelSpec& to) {
  for (const std::string& alias : from.aliases()) {
    if (!taken.Find(alias)) to.add_aliases(alias);
  }
}

// `manifest` starts as base's.
absl::StatusOr<std::vector<Origin>> MergeLabels(const v1::Manifest& added, v1::Manifest& manifest,
                                                Reporter& reporter) {
  ASSIGN_OR_RETURN(const LabelIndex known, LabelIndex::Of(manifest));
  std::vector<Origin> origins(known.size());
  for (int label = 0; label < known.size(); ++label) origins[label] = {.parent = 0, .label = label};
  for (int label = 0; label < added.labels_size(); ++label) {
    const v1::LabelSpec& spec = added.labels(label);
    const std::optional<int> same = known.Find(spec.name());
    for (const std::string& alias : spec.aliases()) {
      if (const std::optional<int> owner = known.Find(alias); owner && owner != same) {
        reporter.Note(absl::StrCat("\"", alias, "\" still means \"", known.name(*owner),
                                   "\", and not \"", spec.name(), "\""));
      }
    }
    if (!same) {
      v1::LabelSpec& fresh = *manifest.add_labels() = spec;
      fresh.clear_aliases();
      AddAliases(spec, known, fresh);
      origins.push_back({.parent = 1, .label = label});
      continue;
    }
    v1::LabelSpec& old = *manifest.mutable_labels(*same);
    AddAliases(spec, known, old);
    const std::string fact =
        absl::StrCat("\"", spec.name(), "\" is the model's label \"", old.name(), "\", which ");
    if (!spec.has_training()) {
      reporter.Note(absl::StrCat(fact, "stays as it is; pictures can change it"));
      continue;
    }
    if (origins[*same].parent == 1) return Invalid(fact, "is given twice; use one name for it");
    reporter.Note(absl::StrCat(fact, "has learnt from your pictures; to tell one particular thing ",
                               "from others of its kind, give it a name of its own"));
    old.set_threshold(ThresholdOf(spec));
    *old.mutable_training() = spec.training();
    origins[*same] = {.parent = 1, .label = label};
  }
  return origins;
}

// Gives `spec` the detectors and windows of both parents, each once.
std::array<Part, 2> MergeLayouts(const Parents& parents, v1::FeatureSpec& spec, Matrix& filters) {
  std::array<Part, 2> parts;
  std::array<std::vector<int>, 2> objects;
  std::array<std::vector<int>, 2> scales;
  std::vector<absl::Span<const float>> rows;
  absl::flat_hash_map<std::pair<std::string, absl::Span<const float>>, int> detectors;
  for (int parent = 0; parent < 2; ++parent) {
    const v1::Manifest& manifest = parents[parent]->manifest;
    for (int feature = 0; feature < manifest.features_size(); ++feature) {
      const v1::FeatureSpec& own = manifest.features(feature);
      if (own.name() != spec.name()) continue;
      const FeatureBlock& block = parents[parent]->blocks[feature];
      parts[parent] = {.block = &block, .columns = block.columns};
      if (spec.name() != kObjectBank) {  // Only base can have it with settings.
        spec = own;
        filters = block.filters;
        continue;
      }
      for (int object = 0; object < own.objects_size(); ++object) {
        const auto [entry, is_new] = detectors.try_emplace(
            {own.objects(object), RowOf(block.filters, object)}, spec.objects_size());
        objects[parent].push_back(entry->second);
        if (!is_new) continue;
        spec.add_objects(own.objects(object));
        rows.push_back(RowOf(block.filters, object));
      }
      for (const uint32_t window : own.windows()) {
        const auto scale = std::ranges::find(spec.windows(), window) - spec.windows().begin();
        if (scale == spec.windows_size()) spec.add_windows(window);
        scales[parent].push_back(static_cast<int>(scale));
      }
    }
  }
  if (rows.empty()) return parts;
  filters.resize(std::ssize(rows), kEmbeddingSize);
  for (int row = 0; row < filters.rows(); ++row) filters.row(row) = AsVector(rows[row]);
  for (int parent = 0; parent < 2; ++parent) {
    for (int32_t& column : parts[parent].columns) {
      const BankValue value = BankValueAt(column, static_cast<int>(scales[parent].size()));
      column = BankColumn({.object = objects[parent][value.object],
                           .scale = scales[parent][value.scale],
                           .cell = value.cell},
                          spec.windows_size());
    }
  }
  return parts;
}

void MergeFeature(const std::string& name, const Parents& parents,
                  const std::vector<Origin>& origins, Model& model) {
  v1::FeatureSpec& spec = *model.manifest.add_features();
  spec.set_name(name);
  FeatureBlock& block = model.blocks.emplace_back();
  std::array<Part, 2> parts = MergeLayouts(parents, spec, block.filters);

  // A column that both read keeps base's center.
  std::map<int32_t, float> centers;
  for (const Part& part : parts) {
    for (size_t i = 0; i < part.columns.size(); ++i) {
      centers.try_emplace(part.columns[i], part.block->center[i]);
    }
  }
  for (const auto& [column, center] : centers) {
    block.columns.push_back(column);
    block.center.push_back(center);
  }
  std::array<std::vector<int64_t>, 2> positions;
  for (int parent = 0; parent < 2; ++parent) {
    for (const int32_t column : parts[parent].columns) {
      positions[parent].push_back(std::ranges::lower_bound(block.columns, column) -
                                  block.columns.begin());
    }
  }

  std::vector<float> row(block.columns.size());
  for (size_t label = 0; label < origins.size(); ++label) {
    const Origin origin = origins[label];
    std::ranges::fill(row, 0.0F);
    if (const FeatureBlock* from = parts[origin.parent].block) {
      double shift = 0;
      from->weights.ForEach(origin.label, [&](int old_position, float weight) {
        const int64_t position = positions[origin.parent][old_position];
        row[position] += weight;
        shift += weight * (double{block.center[position]} - from->center[old_position]);
      });
      model.bias[label] += static_cast<float>(shift);
    }
    block.weights.AddRow(row);
  }
}

absl::StatusOr<std::string> MergeRuleTexts(const std::string& base, const std::string& added) {
  ASSIGN_OR_RETURN(const Rules more, ParseRules(added));
  // The text keeps its author's comments where it can.
  if (FormatRules(more).empty()) return base;
  ASSIGN_OR_RETURN(Rules rules, ParseRules(base));
  return FormatRules(MergeRules(std::move(rules), more));
}

}  // namespace

absl::Status CheckExtensible(const Model& model) {
  if (!model.manifest.single_label()) return absl::OkStatus();
  return Invalid(
      "this model gives each picture exactly one label, so a new label would change every score; "
      "add the new pictures to its training data and train it again, or extend \"default\"");
}

absl::StatusOr<Model> MergeModels(const Model& base, const Model& added, Reporter& reporter) {
  const Parents parents = {&base, &added};
  for (const Model* parent : parents) RETURN_IF_ERROR(CheckExtensible(*parent));
  if (added.manifest.has_backbone() && NeedsBackbone(base.manifest) &&
      added.manifest.backbone().sha256() != base.manifest.backbone().sha256()) {
    return Invalid("the models were made with different backbones");
  }
  Model model;
  model.manifest = base.manifest;
  model.manifest.clear_features();
  model.manifest.clear_source_digest();
  ASSIGN_OR_RETURN(const std::vector<Origin> origins,
                   MergeLabels(added.manifest, model.manifest, reporter));
  for (const auto [parent, label] : origins) model.bias.push_back(parents[parent]->bias[label]);
  for (const Model* parent : parents) {
    for (const v1::FeatureSpec& spec : parent->manifest.features()) {
      if (FindFeature(model.manifest, spec.name()) == nullptr) {
        MergeFeature(spec.name(), parents, origins, model);
      }
    }
  }
  ASSIGN_OR_RETURN(model.rules, InContext("rules.yaml", MergeRuleTexts(base.rules, added.rules)));
  RETURN_IF_ERROR(CheckModel(model));
  RETURN_IF_ERROR(InContext("the rules of the extended model", CheckRules(model)));
  return model;
}

}  // namespace tagbank
