#include "services/features/extractor.h"

#include <numeric>

#include "common/status.h"
#include "services/features/backbone/files.h"
#include "services/features/image/decode.h"

namespace tagbank {

absl::StatusOr<EncodedPicture> EncodePicture(std::string_view image, const Backbone& backbone,
                                             const std::function<bool()>& cancelled) {
  ASSIGN_OR_RETURN(const Picture picture,
                   DecodeImage(image, {.min_side = kInputSide, .cancelled = cancelled}));
  if (cancelled && cancelled()) return absl::CancelledError("the call was cancelled");
  cv::Mat square = Resize(picture.pixels, {kInputSide, kInputSide});
  if (!square.isContinuous()) square = square.clone();
  ASSIGN_OR_RETURN(ImageEncoding encoding,
                   backbone.EncodeImage({square.data, square.total() * square.elemSize()}));
  return EncodedPicture{
      .width = picture.width, .height = picture.height, .encoding = std::move(encoding)};
}

absl::StatusOr<Extractor> Extractor::For(const std::shared_ptr<const Model>& model) {
  const v1::BackboneRef& backbone = model->manifest.backbone();
  if (backbone.sha256() != BackboneWeights().sha256) {
    return absl::FailedPreconditionError(absl::StrCat("the model was made with another backbone (",
                                                      backbone.name(), ", ", backbone.sha256(),
                                                      ") than ", BackboneWeights().repository));
  }
  return Reading(*model);
}

absl::StatusOr<Extractor> Extractor::Reading(const Model& model) {
  Extractor extractor;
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
  return absl::OkStatus();
}

std::vector<std::vector<float>> Extractor::Extract(const ImageEncoding& encoding,
                                                   std::vector<std::vector<uint8_t>>* peaks) const {
  std::vector<std::vector<float>> vectors;
  if (peaks != nullptr) peaks->assign(features_.size(), {});
  for (const Feature& feature : features_) {
    if (feature.bank) {
      std::vector<uint8_t>* places = peaks == nullptr ? nullptr : &(*peaks)[vectors.size()];
      vectors.push_back(feature.bank->Extract(encoding.grid, places));
    } else {
      const auto values = encoding.embedding(feature.columns);
      vectors.emplace_back(values.begin(), values.end());
    }
  }
  return vectors;
}

}  // namespace tagbank
