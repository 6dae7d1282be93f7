#include "services/features/subject.h"

#include "common/serving/metrics.h"
#include "common/status.h"
#include "services/features/image/decode.h"

namespace tagbank {

absl::StatusOr<const ImageEncoding*> Subject::Encoding(Pass pass) {
  if (!encodings_.contains(pass)) {
    ASSIGN_OR_RETURN(ImageEncoding encoding, Encode(pass));
    encodings_.emplace(pass, std::move(encoding));
  }
  return &encodings_.at(pass);
}

absl::StatusOr<std::vector<float>> Subject::Values(const PixelFeature& feature,
                                                   const std::string& /*key*/) {
  if (pixels_.empty()) {
    ASSIGN_OR_RETURN(pixels_, Decode(kClassicSide));
  }
  return feature(pixels_);
}

absl::StatusOr<cv::Size> Subject::Size() {
  if (width_ == 0) RETURN_IF_ERROR(Decode(kInputSide).status());
  return cv::Size(width_, height_);
}

// It decodes for itself, so that the result does not depend on which other features are wanted.
absl::StatusOr<ImageEncoding> Subject::Encode(Pass pass) {
  ASSIGN_OR_RETURN(const cv::Mat pixels, Decode(kInputSide));
  cv::Mat square = Resize(pixels, {kInputSide, kInputSide});
  if (!square.isContinuous()) square = square.clone();
  const Stopwatch watch;
  auto encoding = backbone_.EncodeImage({square.data, square.total() * square.elemSize()}, pass);
  backbone_seconds_ += watch.seconds();
  return encoding;
}

absl::StatusOr<cv::Mat> Subject::Decode(int min_side) {
  const Stopwatch watch;
  ASSIGN_OR_RETURN(const Picture picture,
                   DecodeImage(bytes_, {.min_side = min_side, .cancelled = cancelled_}));
  decode_seconds_ += watch.seconds();
  if (cancelled_ && cancelled_()) return absl::CancelledError("the call was cancelled");
  width_ = picture.width;
  height_ = picture.height;
  return picture.pixels;
}

std::unique_ptr<Subject> PlainSubject(std::string_view bytes, const Backbone& backbone,
                                      std::function<bool()> cancelled) {
  return std::make_unique<Subject>(bytes, backbone, std::move(cancelled));
}

}  // namespace tagbank
