// The mean log loss of a logistic (one output) or softmax (several outputs) classifier.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_LOG_LOSS_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_LOG_LOSS_H_

#include <vector>

#include "common/matrix.h"

namespace tagbank::sparse {

// Its matrices have a row for each output and a column for each image, and may be padded.
class LogLoss {
 public:
  // `classes` has each image's class, or a negative number to leave the image out. With one output,
  // the classes are 0 and 1.
  LogLoss(std::vector<int> classes, int outputs);

  int outputs() const { return outputs_; }
  // The images that are not left out.
  const std::vector<int>& images() const { return images_; }
  int CountOf(int which) const { return counts_[which]; }
  bool HasTwoClasses() const;

  // The logits of the classes' frequencies, with half an image for a class that has none.
  Vector PriorLogits() const;

  // The loss at logits + step * change, in double precision, as a line search needs near the end.
  double At(const Matrix& logits, const Matrix& change, double step) const;
  double At(const Matrix& logits) const { return At(logits, logits, 0); }

  Matrix Probabilities(const Matrix& logits) const;
  // The loss's derivative by each logit.
  Matrix Residuals(const Matrix& probabilities) const;

 private:
  std::vector<int> classes_;
  int outputs_;
  std::vector<int> images_;
  std::vector<int> counts_;
};

}  // namespace tagbank::sparse

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_SPARSE_LOG_LOSS_H_
