#include "services/features/service.h"

#include <algorithm>

#include "common/rpc.h"
#include "common/status.h"

namespace tagbank {
namespace {

constexpr int kMaxTexts = 1024;
constexpr size_t kMaxTextBytes = 1024;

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
    return OnPool(*context, [&]() -> absl::StatusOr<v1::ExtractResponse> {
      const auto cancelled = [context] { return context->IsCancelled(); };
      ASSIGN_OR_RETURN(const auto picture, EncodePicture(request->image(), backbone_, cancelled));
      v1::ExtractResponse result;
      result.set_width(picture.width);
      result.set_height(picture.height);
      for (const std::vector<float>& values : extractor->Extract(picture.encoding)) {
        const std::string& name = model->manifest.features(result.features_size()).name();
        v1::FeatureVector& feature = *result.add_features();
        feature.set_name(name);
        feature.mutable_values()->Assign(values.begin(), values.end());
      }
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
      const auto encode = [&] {
        return OnPool(*context, [&] { return backbone_.EncodeText(text); });
      };
      ASSIGN_OR_RETURN(const auto embedding, texts_.GetOrMake(text, encode));
      result.add_embeddings()->mutable_values()->Assign(embedding->begin(), embedding->end());
    }
    return result;
  });
}

}  // namespace tagbank
