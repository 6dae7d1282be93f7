// A small model with random weights, for tests that need a valid one.
#ifndef TAGBANK_TESTS_SUPPORT_MODELS_H_
#define TAGBANK_TESTS_SUPPORT_MODELS_H_

#include <random>
#include <string>
#include <vector>

#include "common/model.h"

namespace tagbank {

inline std::vector<float> RandomValues(size_t count, std::mt19937& random) {
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values) value = normal(random);
  return values;
}

// Reads every third value of the embedding and of a bank of two objects at two scales. Its labels
// are dog (alias hound), animal, indoor and outdoor (threshold 0.3), with the obvious rules.
inline Model RandomModel(unsigned seed = 1) {
  std::mt19937 random(seed);
  Model model;
  for (const char* name : {"dog", "animal", "indoor", "outdoor"}) {
    model.manifest.add_labels()->set_name(name);
  }
  model.manifest.mutable_labels(0)->add_aliases("hound");
  model.manifest.mutable_labels(3)->set_threshold(0.3F);
  model.rules = "exclusive:\n  - [indoor, outdoor]\nimplies:\n  - {if: dog, then: animal}\n";
  model.bias = RandomValues(model.manifest.labels_size(), random);

  model.manifest.add_features()->set_name(kEmbedding);
  v1::FeatureSpec& bank = *model.manifest.add_features();
  bank.set_name(kObjectBank);
  for (const char* object : {"fur", "sofa"}) bank.add_objects(object);
  for (const int window : {1, 3}) bank.add_windows(window);

  for (const v1::FeatureSpec& spec : model.manifest.features()) {
    FeatureBlock& block = model.blocks.emplace_back();
    const int size = FeatureSize(spec).value();
    for (int column = 0; column < size; column += 3) block.columns.push_back(column);
    block.center = RandomValues(block.columns.size(), random);
    for (int label = 0; label < model.manifest.labels_size(); ++label) {
      block.weights.AddRow(RandomValues(block.columns.size(), random));
    }
    if (spec.objects().empty()) continue;
    const std::vector<float> filters =
        RandomValues(static_cast<size_t>(spec.objects_size()) * kEmbeddingSize, random);
    block.filters = Matrix::Map(filters.data(), spec.objects_size(), kEmbeddingSize);
  }
  return model;
}

}  // namespace tagbank

#endif  // TAGBANK_TESTS_SUPPORT_MODELS_H_
