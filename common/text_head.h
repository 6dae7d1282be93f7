// Turns the text embedding of a label into a calibrated classifier, with no pictures of it.
//
// With t the mean of the embeddings of the label's prompts, brought to unit length:
//
//   detector = unit((I - W'W) (t - text_mean))
//   logit    = slopes[0] * (detector . embedding)
//              + sum over windows k of slopes[1 + k] * (the detector's best response at window k)
//              + prior . detector + bias
//
// W damps the directions along which all labels vary, which say little about any one of them.
// `prior` has learnt which kinds of word fire too readily. All of these are shared by every label,
// and are in models/default/calibration.safetensors, which tools/fit_calibration.py makes.
#ifndef TAGBANK_COMMON_TEXT_HEAD_H_
#define TAGBANK_COMMON_TEXT_HEAD_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/matrix.h"
#include "common/safetensors.h"

namespace tagbank {

// One label's classifier:
//
//   logit = bias + embedding_weights . (embedding - TextCalibration::embedding_center())
//                + window_weights . (best responses - window_center)
//
// A best response is the bank's value for the whole picture (cell 0), one for each window.
struct TextHead {
  Vector detector;
  Vector embedding_weights;
  Vector window_weights;
  Vector window_center;
  float bias = 0;
};

// The prompts of a label that has none of its own.
std::vector<std::string> UsualPrompts(std::string_view name);

// The bytes of models/default/calibration.safetensors.
std::string_view CalibrationFile();

// Immutable.
class TextCalibration {
 public:
  // `bytes` must outlive the result, and be aligned to 4.
  static absl::StatusOr<TextCalibration> Parse(std::string_view bytes);
  // That of CalibrationFile().
  static const TextCalibration& Default();

  // The sides of the bank's windows, in patches.
  absl::Span<const int32_t> windows() const { return windows_; }
  // The embedding of a typical photo.
  absl::Span<const float> embedding_center() const { return embedding_mean_; }
  // The features of a typical photo's patch.
  absl::Span<const float> typical_patch() const { return patch_mean_; }
  // The least score to accept.
  float threshold() const { return threshold_[0]; }

  // Takes a unit row for each of one label's prompts. Fails if they are of another size or are not
  // finite.
  absl::StatusOr<TextHead> HeadFor(const Eigen::Ref<const Matrix>& prompts) const;

  // The same, for a detector that HeadFor has made before.
  TextHead HeadOf(const Vector& detector) const;

  // Adds what was learnt from pictures of the label called `name`. Few labels have a correction.
  absl::Status Correct(std::string_view name, TextHead& head) const;

 private:
  TextCalibration() = default;

  // Adds a linear function of the plain features to a head, which reads them centered.
  void Add(const Vector& embedding_weights, const Vector& window_weights, float bias,
           TextHead& head) const;

  Safetensors file_;
  Matrix whitening_;
  std::vector<int32_t> windows_;
  std::vector<float> text_mean_;
  std::vector<float> slopes_;
  std::vector<float> prior_;
  std::vector<float> bias_;
  std::vector<float> threshold_;
  std::vector<float> embedding_mean_;
  std::vector<float> patch_mean_;
  // How far a detector's best response in a typical photo lies above its mean one, by window.
  std::vector<float> window_excess_;
};

}  // namespace tagbank

#endif  // TAGBANK_COMMON_TEXT_HEAD_H_
