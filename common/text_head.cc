#include "common/text_head.h"

#include "absl/base/no_destructor.h"
#include "common/feature_layout.h"
#include "common/status.h"

namespace tagbank {

std::vector<std::string> UsualPrompts(std::string_view name) {
  return {std::string(name), absl::StrCat("a photo of a ", name)};
}

absl::StatusOr<TextCalibration> TextCalibration::Parse(std::string_view bytes) {
  TextCalibration result;
  ASSIGN_OR_RETURN(result.file_, Safetensors::Parse(bytes));
  const Safetensors& file = result.file_;
  ASSIGN_OR_RETURN(const Tensor<float> whitening,
                   file.Get<float>("whitening", {Safetensors::kAny, kEmbeddingSize}));
  result.whitening_ = Matrix::Map(whitening.values.data(), whitening.shape[0], kEmbeddingSize);
  RETURN_IF_ERROR(file.Copy("windows", Safetensors::kAny, result.windows_));
  const int64_t windows = std::ssize(result.windows_);
  RETURN_IF_ERROR(file.Copy("text_mean", kEmbeddingSize, result.text_mean_));
  RETURN_IF_ERROR(file.Copy("slopes", 1 + windows, result.slopes_));
  RETURN_IF_ERROR(file.Copy("prior", kEmbeddingSize, result.prior_));
  RETURN_IF_ERROR(file.Copy("bias", 1, result.bias_));
  RETURN_IF_ERROR(file.Copy("threshold", 1, result.threshold_));
  RETURN_IF_ERROR(file.Copy("embedding_mean", kEmbeddingSize, result.embedding_mean_));
  RETURN_IF_ERROR(file.Copy("patch_mean", kEmbeddingSize, result.patch_mean_));
  RETURN_IF_ERROR(file.Copy("window_excess", windows, result.window_excess_));
  return result;
}

const TextCalibration& TextCalibration::Default() {
  // The file is part of the program, so a fault in it is ours, and aborts.
  static const absl::NoDestructor<TextCalibration> calibration(Parse(CalibrationFile()).value());
  return *calibration;
}

absl::StatusOr<TextHead> TextCalibration::HeadFor(const Eigen::Ref<const Matrix>& prompts) const {
  if (prompts.rows() == 0 || prompts.cols() != kEmbeddingSize || !prompts.allFinite()) {
    return Invalid("a label needs text embeddings of ", kEmbeddingSize, " finite values");
  }
  const Vector centered = prompts.colwise().sum().normalized().transpose() - AsVector(text_mean_);
  return HeadOf((centered - whitening_.transpose() * (whitening_ * centered)).normalized());
}

TextHead TextCalibration::HeadOf(const Vector& detector) const {
  TextHead head;
  head.detector = detector;
  head.embedding_weights = Vector::Zero(kEmbeddingSize);
  head.window_weights = Vector::Zero(std::ssize(windows_));
  head.window_center = AsVector(window_excess_).array() + head.detector.dot(AsVector(patch_mean_));
  Add(slopes_[0] * head.detector, AsVector(slopes_).tail(std::ssize(windows_)),
      head.detector.dot(AsVector(prior_)) + bias_[0], head);
  return head;
}

absl::Status TextCalibration::Correct(std::string_view name, TextHead& head) const {
  const std::string tensor = absl::StrCat("correction.", name);
  if (!file_.Has(tensor)) return Invalid("no correction has been fitted for \"", name, "\"");
  const int64_t windows = std::ssize(windows_);
  std::vector<float> values;
  RETURN_IF_ERROR(file_.Copy(tensor, kEmbeddingSize + windows + 1, values));
  Add(AsVector(values).head(kEmbeddingSize), AsVector(values).segment(kEmbeddingSize, windows),
      values.back(), head);
  return absl::OkStatus();
}

void TextCalibration::Add(const Vector& embedding_weights, const Vector& window_weights, float bias,
                          TextHead& head) const {
  head.embedding_weights += embedding_weights;
  head.window_weights += window_weights;
  head.bias += bias + embedding_weights.dot(AsVector(embedding_mean_)) +
               window_weights.dot(head.window_center);
}

}  // namespace tagbank
