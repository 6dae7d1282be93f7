// From an image file's bytes to feature vectors.
#ifndef TAGBANK_SERVICES_FEATURES_EXTRACTOR_H_
#define TAGBANK_SERVICES_FEATURES_EXTRACTOR_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/model.h"
#include "services/features/bank.h"
#include "services/features/subject.h"

namespace tagbank {

// Computes chosen values of some features. Immutable.
class Extractor {
 public:
  explicit Extractor(Pass pass = Pass::kFull) : pass_(pass) {}

  // The values that a model reads. Fails for a model that was made with another backbone.
  static absl::StatusOr<Extractor> For(const std::shared_ptr<const Model>& model);

  // The same, for a model that is known to suit the backbone.
  static absl::StatusOr<Extractor> Reading(const Model& model);

  // Adds a feature: the given columns, or else its whole vector. `filters` are as in Detectors.
  absl::Status Add(const v1::FeatureSpec& spec, const Matrix& filters = {},
                   std::optional<std::vector<int32_t>> columns = std::nullopt);

  bool needs_backbone() const;
  Pass pass() const { return pass_; }

  // The length of each feature's vector.
  std::vector<int> sizes() const {
    std::vector<int> sizes;
    sizes.reserve(features_.size());
    for (const Feature& feature : features_)
      sizes.push_back(static_cast<int>(feature.columns.size()));
    return sizes;
  }

  // A vector for each feature, in the order added. `peaks`, if given, receives a list for each
  // too: Bank::Extract's, or an empty one for a feature that has no places.
  absl::StatusOr<std::vector<std::vector<float>>> Extract(
      Subject& subject, std::vector<std::vector<uint8_t>>* peaks = nullptr) const;

  // Bank::Responses for one of the features. Empty unless that is the neural bank.
  absl::StatusOr<std::vector<float>> Responses(Subject& subject, int feature) const;

 private:
  struct Feature {
    std::vector<int32_t> columns;
    // Set for the neural bank.
    std::optional<Bank> bank{};
    // Set for a feature that is not neural.
    PixelFeature from_pixels{};
    std::string key{};
    bool chi2_map = false;

    absl::StatusOr<std::vector<float>> Extract(Subject& subject, Pass pass,
                                               std::vector<uint8_t>* peaks) const;
  };

  Pass pass_;
  std::vector<Feature> features_;
};

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_FEATURES_EXTRACTOR_H_
