// A support vector machine for each label, on the sum of several features' kernels. Each kernel is
// the dot product of explicitly mapped values, so the result is linear in those.
#ifndef TAGBANK_SERVICES_CLASSIFIER_SOLVERS_KERNEL_SVM_H_
#define TAGBANK_SERVICES_CLASSIFIER_SOLVERS_KERNEL_SVM_H_

#include <functional>
#include <vector>

#include "services/classifier/solvers/linear_fit.h"

namespace tagbank {

// Their Gram matrix takes 2.5 GB.
inline constexpr int kMaxKernelImages = 25'000;

struct KernelProblem {
  // Each has a row for each image. Columns have mean 0, and an image's squared length over all
  // blocks averages 1, which sets the scale of C.
  std::vector<const Matrix*> blocks;
  // As in LinearProblem.
  const Truth& truth;
  absl::Span<const int> folds;
  int fold_count = 0;
  WorkerPool& pool;
  std::function<void()> label_done = [] {};
  // Each fold draws its own sample, so out-of-fold decisions stay honest.
  bool smart_sampling = false;
};

struct KernelFit {
  // The weights of the blocks stand side by side. A penalty is 1 / (C * examples used).
  LinearFit linear;
  // Of the known pairs of an image and a label, the share that the final classifiers were given.
  double examples_used = 1;
  // The share of the Gram matrix's rows that were computed.
  double rows_computed = 1;
  // The labels whose final solve gave up short of its tolerance.
  int unconverged = 0;
};

// Chooses each label's C by the area under the ROC curve of its out-of-fold decisions. Their hinge
// loss would not do: for a rare label, it is least when every image is called absent.
KernelFit FitKernelSvm(const KernelProblem& problem);

}  // namespace tagbank

#endif  // TAGBANK_SERVICES_CLASSIFIER_SOLVERS_KERNEL_SVM_H_
