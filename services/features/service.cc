#include "services/features/service.h"

#include <algorithm>
#include <bit>

#include "common/image_limits.h"
#include "common/status.h"
#include "common/typed_labels.h"
#include "services/features/image/decode.h"
#include "services/features/image/format.h"

namespace tagbank {
namespace {

constexpr int kMaxTexts = 1024;
constexpr size_t kMaxTextBytes = 1024;

// Past either, decoding takes a tenth of a second or more.
constexpr int64_t kSlowWork = 4'000'000;
constexpr size_t kSlowFileBytes = size_t{12} << 20;

absl::StatusOr<google::protobuf::RepeatedPtrField<v1::FeatureVector>> Compute(
    const Model& model, const Extractor& extractor, Subject& subject,
    const v1::ExtractRequest& request) {
  const bool locate = request.locate();
  std::vector<std::vector<uint8_t>> peaks;
  ASSIGN_OR_RETURN(const auto vectors, extractor.Extract(subject, locate ? &peaks : nullptr));
  google::protobuf::RepeatedPtrField<v1::FeatureVector> features;
  for (int i = 0; i < std::ssize(vectors); ++i) {
    v1::FeatureVector& feature = *features.Add();
    feature.set_name(model.manifest.features(i).name());
    feature.mutable_values()->Assign(vectors[i].begin(), vectors[i].end());
    if (locate) feature.mutable_peaks()->assign(peaks[i].begin(), peaks[i].end());
    if (!request.responses()) continue;
    ASSIGN_OR_RETURN(const std::vector<float> responses, extractor.Responses(subject, i));
    feature.mutable_responses()->Assign(responses.begin(), responses.end());
  }
  return features;
}

struct Metrics {
  static prometheus::Histogram& Stage(const std::string& name) {
    return Histograms("tagbank_stage_seconds", "Time that an image spends in each stage.")
        .Add({{"stage", name}}, SecondsBuckets());
  }

  prometheus::Histogram& decode = Stage("decode");
  prometheus::Histogram& backbone = Stage("backbone");
  prometheus::Histogram& features = Stage("features");
  prometheus::Histogram& pixels =
      Histograms("tagbank_image_pixels", "Pixels in an image, by its header.")
          .Add({}, std::vector{1e4, 1e5, 3e5, 1e6, 3e6, 1e7, 2e7, 5e7, 1e8, 2e8, 5e8});
  prometheus::Histogram& bytes =
      Histograms("tagbank_image_bytes", "Size of an image's file.")
          .Add({}, std::vector{1e4, 3e4, 1e5, 3e5, 1e6, 3e6, 1e7, 3e7, double{kMaxImageBytes}});
};

const Metrics& TheMetrics() {
  static const Metrics metrics;
  return metrics;
}

void RecordStages(const Subject& subject, double seconds) {
  const Metrics& metrics = TheMetrics();
  metrics.decode.Observe(subject.decode_seconds());
  if (subject.backbone_seconds() > 0) metrics.backbone.Observe(subject.backbone_seconds());
  metrics.features.Observe(seconds - subject.decode_seconds() - subject.backbone_seconds());
}

// Reads the image's header.
absl::StatusOr<Demand> DemandOf(const v1::ExtractRequest& request, const Model& model) {
  const std::string& image = request.image();
  const bool all_neural = std::ranges::all_of(
      model.manifest.features(), [](const v1::FeatureSpec& spec) { return IsNeural(spec.name()); });
  ASSIGN_OR_RETURN(const DecodeCost cost,
                   EstimateDecoding(image, all_neural ? kInputSide : kClassicSide));
  ASSIGN_OR_RETURN(const ImageFormat format, SniffFormat(image));
  TheMetrics().pixels.Observe(static_cast<double>(cost.pixels));
  TheMetrics().bytes.Observe(static_cast<double>(image.size()));
  return Demand{
      .kind = absl::StrCat(absl::Hex(&model), request.typed_labels().empty() ? " " : " typed ",
                           FormatName(format), " ", std::bit_width<uint64_t>(cost.work)),
      .slow = cost.work > kSlowWork || image.size() > kSlowFileBytes,
      .bytes = cost.bytes,
      .call_bytes = kCopiesOfRequest * std::ssize(image)};
}

}  // namespace

FeaturesService::FeaturesService(ModelStore& models, const Backbone& backbone, Budget& memory,
                                 const FeaturesLimits& limits, SubjectMaker make_subject)
    : models_(models),
      backbone_(backbone),
      make_subject_(std::move(make_subject)),
      scheduler_(memory, limits.threads, limits.queue) {
  TheMetrics();  // They exist from the start.
}

absl::StatusOr<v1::ExtractResponse> FeaturesService::Extract(const Call& call,
                                                             const v1::ExtractRequest& request) {
  RETURN_IF_ERROR(CheckImageSize(request.image()));
  ASSIGN_OR_RETURN(const auto model, models_.Get(request.model()));
  ASSIGN_OR_RETURN(const auto extractor, extractors_.Get(model));
  Model typed;
  if (!request.typed_labels().empty()) {
    ASSIGN_OR_RETURN(typed, ModelOfTyped(request.typed_labels()));
    *typed.manifest.mutable_backbone() = model->manifest.backbone();
  }
  ASSIGN_OR_RETURN(const Extractor typed_extractor, Extractor::Reading(typed));
  ASSIGN_OR_RETURN(const Demand demand, DemandOf(request, *model));
  v1::ExtractResponse result;
  const auto extract = [&]() -> absl::Status {
    const Stopwatch watch;
    const auto made = make_subject_(request.image(), backbone_, call.cancelled);
    Subject& subject = *made;
    ASSIGN_OR_RETURN(*result.mutable_features(), Compute(*model, *extractor, subject, request));
    ASSIGN_OR_RETURN(*result.mutable_typed_features(),
                     Compute(typed, typed_extractor, subject, request));
    ASSIGN_OR_RETURN(const cv::Size size, subject.Size());
    result.set_width(size.width);
    result.set_height(size.height);
    RecordStages(subject, watch.seconds());
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(scheduler_.Run(call, demand, extract));
  return result;
}

absl::StatusOr<v1::EmbedTextResponse> FeaturesService::EmbedText(
    const Call& call, const v1::EmbedTextRequest& request) {
  const auto too_long = [](const std::string& text) { return text.size() > kMaxTextBytes; };
  if (request.texts_size() > kMaxTexts || std::ranges::any_of(request.texts(), too_long)) {
    return Invalid("a call takes at most ", kMaxTexts, " texts of at most ", kMaxTextBytes,
                   " bytes");
  }
  v1::EmbedTextResponse result;
  // One text at a time, so that a long list shares the threads with pictures.
  for (const std::string& text : request.texts()) {
    std::shared_ptr<const Vector> embedding = texts_.Find(text);
    if (embedding == nullptr) {
      // Calls that bring the same new texts queue up together, so each looks again in its turn.
      const auto encode = [&]() -> absl::Status {
        ASSIGN_OR_RETURN(embedding,
                         texts_.GetOrMake(text, [&] { return backbone_.EncodeText(text); }));
        return absl::OkStatus();
      };
      RETURN_IF_ERROR(scheduler_.Run(call, {.kind = "text"}, encode));
    }
    result.add_embeddings()->mutable_values()->Assign(embedding->begin(), embedding->end());
  }
  return result;
}

}  // namespace tagbank
