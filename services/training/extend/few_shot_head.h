// A linear classifier on the embedding, from a few pictures. Ordinary photos stand in for the
// negatives, through their mean and covariance.
//
// A picture is first centered, and damped along the directions in which ordinary photos vary most:
//
//   z = (I - W'W) (embedding - mean)
//
// With m the mean of the examples' z, this is a strongly shrunk exemplar LDA:
//
//   logit = slope * (z . m / |m| - boundary)
//
// The examples respond more strongly than new pictures will, since m is made of them. What a new
// one can expect is the mean of z . z' over pairs of different examples, divided by |m|. That is
// high for one particular dog and low for dogs at large, and so it sets the boundary. The boundary
// and the slope's logarithm are linear in (1, expected response, 1 / number of examples).
//
// All parameters are in models/few_shot.safetensors, which tools/fit_few_shot.py makes.
#ifndef TAGBANK_SERVICES_TRAINING_EXTEND_FEW_SHOT_HEAD_H_
#define TAGBANK_SERVICES_TRAINING_EXTEND_FEW_SHOT_HEAD_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/matrix.h"

namespace tagbank {

// logit = bias + weights . z
struct FewShotHead {
  Vector weights;
  float bias = 0;
  // How far the examples' logits lie above those expected of new pictures.
  float flattery = 0;
};

// What the user says of one picture, and what a classifier made of it.
struct Verdict {
  // A row of the damped embeddings.
  int picture;
  bool present;
  float logit;
};

// The bytes of models/few_shot.safetensors.
std::string_view FewShotFile();

// Immutable.
class FewShotPrior {
 public:
  // That of FewShotFile().
  static const FewShotPrior& Default();

  // The embedding of a typical photo.
  const std::vector<float>& mean() const { return mean_; }
  // The least score to accept.
  float threshold() const { return threshold_[0]; }
  float pliancy() const { return pliancy_[0]; }

  // z, for each row.
  Matrix Damp(const Matrix& embeddings) const;
  // The weights on (embedding - mean) that give the same logits as `weights` on z.
  Vector Undamp(const Vector& weights) const;

  // Takes the z of one example or more.
  FewShotHead HeadFor(const Matrix& examples) const;

 private:
  FewShotPrior() = default;
  static absl::StatusOr<FewShotPrior> Parse(std::string_view bytes);

  Matrix damping_;
  std::vector<float> mean_;
  std::vector<float> boundary_;
  std::vector<float> log_slope_;
  // A lone example has no pairs. This share of its z . z stands in for their mean.
  std::vector<float> lone_agreement_;
  std::vector<float> pliancy_;
  std::vector<float> threshold_;
};

// The least change d of a classifier's weights that makes it heed `verdicts`. It minimises
//
//   sum of log(1 + exp(-y (logit + d . z))) + |d|^2 / (2 pliancy),     y = -1 or 1.
//
// The bias stays, so a typical photo keeps its score; and a verdict that the classifier already
// agrees with changes next to nothing.
Vector Correction(const Matrix& damped, const std::vector<Verdict>& verdicts, float pliancy);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_TRAINING_EXTEND_FEW_SHOT_HEAD_H_
