#include "services/features/extractor.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_join.h"
#include "common/pick.h"
#include "common/sha256.h"
#include "common/status.h"
#include "services/features/backbone/files.h"
#include "services/features/classic/chi2_map.h"
#include "services/features/classic/classic.h"

namespace tagbank {

namespace {

// Change this whenever a feature that is not neural would give other values for the same file.
constexpr std::string_view kPixelRecipe = "1";

std::string KeyOf(const v1::FeatureSpec& spec, const Matrix& filters,
                  const std::vector<bool>& wanted) {
  const std::string digest =
      Sha256()
          .Add(absl::StrCat(kPixelRecipe, ";", absl::StrJoin(spec.windows(), ","), ";",
                            absl::StrJoin(wanted, ""), ";"))
          .Add({reinterpret_cast<const char*>(filters.data()), filters.size() * sizeof(float)})
          .Finish();
  return absl::StrCat(spec.name(), "-", digest.substr(0, 16));
}

}  // namespace

absl::StatusOr<Extractor> Extractor::For(const std::shared_ptr<const Model>& model) {
  const v1::BackboneRef& backbone = model->manifest.backbone();
  if (NeedsBackbone(model->manifest) && backbone.sha256() != BackboneWeights().sha256) {
    return absl::FailedPreconditionError(absl::StrCat("the model was made with another backbone (",
                                                      backbone.name(), ", ", backbone.sha256(),
                                                      ") than ", BackboneWeights().repository));
  }
  return Reading(*model);
}

absl::StatusOr<Extractor> Extractor::Reading(const Model& model) {
  Extractor extractor(model.manifest.backbone().merge_tokens() ? Pass::kMerged : Pass::kFull);
  for (int i = 0; i < model.manifest.features_size(); ++i) {
    const FeatureBlock& block = model.blocks[i];
    RETURN_IF_ERROR(extractor.Add(model.manifest.features(i), block.filters, block.columns));
  }
  return extractor;
}

absl::Status Extractor::Add(const v1::FeatureSpec& spec, const Matrix& filters,
                            std::optional<std::vector<int32_t>> columns) {
  ASSIGN_OR_RETURN(const int size, FeatureSize(spec));
  if (!columns) {
    columns.emplace(size);
    std::iota(columns->begin(), columns->end(), 0);
  }
  Feature& feature = features_.emplace_back(*std::move(columns));
  if (spec.name() == kObjectBank) feature.bank.emplace(filters, spec.windows(), feature.columns);
  if (IsNeural(spec.name())) return absl::OkStatus();

  std::vector<bool> wanted(spec.objects_size());
  if (IsBank(spec.name())) {
    for (const int column : feature.columns)
      wanted[BankValueAt(column, spec.windows_size()).object] = true;
  }
  ASSIGN_OR_RETURN(feature.from_pixels,
                   InContext(spec.name(), MakePixelFeature(spec, filters, wanted)));
  feature.key = KeyOf(spec, filters, wanted);
  feature.chi2_map = spec.chi2_map();
  return absl::OkStatus();
}

bool Extractor::needs_backbone() const {
  return std::ranges::any_of(features_,
                             [](const Feature& feature) { return !feature.from_pixels; });
}

absl::StatusOr<std::vector<std::vector<float>>> Extractor::Extract(
    Subject& subject, std::vector<std::vector<uint8_t>>* peaks) const {
  std::vector<std::vector<float>> vectors(features_.size());
  if (peaks != nullptr) peaks->assign(features_.size(), {});
  for (size_t i = 0; i < features_.size(); ++i) {
    ASSIGN_OR_RETURN(vectors[i], features_[i].Extract(subject, pass_, peaks == nullptr ? nullptr : &(*peaks)[i]));
  }
  return vectors;
}

absl::StatusOr<std::vector<float>> Extractor::Responses(Subject& subject, int feature) const {
  const std::optional<Bank>& bank = features_[feature].bank;
  if (!bank) return std::vector<float>();
  ASSIGN_OR_RETURN(const ImageEncoding* encoding, subject.Encoding(Pass::kFull));
  return bank->Responses(encoding->grid);
}

absl::StatusOr<std::vector<float>> Extractor::Feature::Extract(Subject& subject, Pass pass,
                                                               std::vector<uint8_t>* peaks) const {
  if (from_pixels) {
    ASSIGN_OR_RETURN(std::vector<float> values, subject.Values(from_pixels, key));
    if (chi2_map) values = Chi2Map(values);
    if (!columns.empty() && columns.back() >= std::ssize(values)) {
      return absl::FailedPreconditionError(
          absl::StrCat("the settings of ", key, " do not fit its values"));
    }
    return Pick(values, columns);
  }
  ASSIGN_OR_RETURN(const ImageEncoding* encoding, subject.Encoding(pass));
  if (bank) {
    if (pass == Pass::kFull || peaks == nullptr) return bank->Extract(encoding->grid, peaks);
    // A merged token knows what is in the picture far better than where.
    ASSIGN_OR_RETURN(const ImageEncoding* full, subject.Encoding(Pass::kFull));
    bank->Extract(full->grid, peaks);
    return bank->Extract(encoding->grid);
  }
  const auto values = encoding->embedding(columns);
  return std::vector<float>(values.begin(), values.end());
}

}  // namespace tagbank
