#include "services/features/service.h"

#include <algorithm>

#include "common/rpc.h"
#include "common/status.h"
#include "common/typed_labels.h"

namespace tagbank {
namespace {

constexpr int kMaxTexts = 1024;
constexpr size_t kMaxTextBytes = 1024;

absl::StatusOr<google::protobuf::RepeatedPtrField<v1::FeatureVector>> Compute(
    const Model& model, const Extractor& extractor, Subject& subject, bool locate) {
  std::vector<std::vector<uint8_t>> peaks;
  ASSIGN_OR_RETURN(const auto vectors, extractor.Extract(subject, locate ? &peaks : nullptr));
  google::protobuf::RepeatedPtrField<v1::FeatureVector> features;
  for (int i = 0; i < std::ssize(vectors); ++i) {
    v1::FeatureVector& feature = *features.Add();
    feature.set_name(model.manifest.features(i).name());
    feature.mutable_values()->Assign(vectors[i].begin(), vectors[i].end());
    if (locate) feature.mutable_peaks()->assign(peaks[i].begin(), peaks[i].end());
  }
  return features;
}

}  // namespace

template <typename Work>
auto FeaturesService::OnPool(const grpc::ServerContext& context, const Work& work) {
  const auto unless_ended = [&]() -> decltype(work()) {
    if (context.IsCancelled()) return absl::CancelledError("the call was cancelled");
    return work();
  };
  return pool_.Submit(unless_ended).get();
}

grpc::Status FeaturesService::Extract(grpc::ServerContext* context,
                                      const v1::ExtractRequest* request,
                                      v1::ExtractResponse* response) {
  return Handle(response, [&]() -> absl::StatusOr<v1::ExtractResponse> {
    RETURN_IF_ERROR(CheckImageSize(request->image()));
    ASSIGN_OR_RETURN(const auto model, models_.Get(request->model()));
    ASSIGN_OR_RETURN(const auto extractor, extractors_.Get(model));
    Model typed;
    if (!request->typed_labels().empty()) {
      ASSIGN_OR_RETURN(typed, ModelOfTyped(request->typed_labels()));
    }
    ASSIGN_OR_RETURN(const Extractor typed_extractor, Extractor::Reading(typed));
    return OnPool(*context, [&]() -> absl::StatusOr<v1::ExtractResponse> {
      Subject subject(request->image(), backbone_, [context] { return context->IsCancelled(); });
      const bool locate = request->locate();
      v1::ExtractResponse result;
      ASSIGN_OR_RETURN(*result.mutable_features(), Compute(*model, *extractor, subject, locate));
      ASSIGN_OR_RETURN(*result.mutable_typed_features(), Compute(typed, typed_extractor, subject, locate));
      result.set_width(subject.width());
      result.set_height(subject.height());
      return result;
    });
  });
}

grpc::Status FeaturesService::EmbedText(grpc::ServerContext* context,
                                        const v1::EmbedTextRequest* request,
                                        v1::EmbedTextResponse* response) {
  return Handle(response, [&]() -> absl::StatusOr<v1::EmbedTextResponse> {
    const auto too_long = [](const std::string& text) { return text.size() > kMaxTextBytes; };
    if (request->texts_size() > kMaxTexts || std::ranges::any_of(request->texts(), too_long)) {
      return Invalid("a call takes at most ", kMaxTexts, " texts of at most ", kMaxTextBytes,
                     " bytes");
    }
    v1::EmbedTextResponse result;
    // One text at a time, so that a long list shares the pool with pictures.
    for (const std::string& text : request->texts()) {
      std::shared_ptr<const Vector> embedding = texts_.Find(text);
      if (embedding == nullptr) {
        // Calls that bring the same new texts queue up together, so each looks again in its turn.
        const auto encode = [&] {
          return texts_.GetOrMake(text, [&] { return backbone_.EncodeText(text); });
        };
        ASSIGN_OR_RETURN(embedding, OnPool(*context, encode));
      }
      result.add_embeddings()->mutable_values()->Assign(embedding->begin(), embedding->end());
    }
    return result;
  });
}

}  // namespace tagbank
